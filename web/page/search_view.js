// One search: its problems first, then how it stands, then what it has found.

import * as charts from './charts.js';
import {element} from './dom.js';
import {duration, exact, grouped, moment, pairs, percent, plural, rounded, score} from './format.js';
import * as parts from './parts.js';
import {rankingCard} from './ranking.js';

const ACTIONS = {
    preparing: ['cancel'],
    running: ['pause', 'cancel'],
    paused: ['resume', 'cancel'],
};

function heading(search, steer) {
    const button = action => element('button.action', {onclick: () => steer(search.name, action)},
                                     action[0].toUpperCase() + action.slice(1));
    return element('header.title', {}, element('h1', {}, search.name), parts.stateBadge(search),
                   element('span.aside', {}, search.message),
                   steer && element('span.actions', {}, (ACTIONS[search.state] ?? []).map(button)));
}

function problems(search) {
    const links = group =>
        group.trials.slice(0, 10).map((n, i) => [i ? ', ' : ' ', parts.trialLink(search, n)]);
    const title =
        group => [`${plural(group.count, 'trial')} failed (${group.kind}):`, links(group)];
    const warning = ({kind, message}) => element(
        'section.notice', {}, element('h2', {}, `Warning (${kind})`), element('p', {}, message));
    return [
        search.error && parts.failureNotice('The search could not start', search.error),
        search.failures.map((group, i) => parts.failureNotice(title(group), group,
                                                              !i && search.state === 'failed')),
        search.warnings.map(warning),
    ];
}

function figure(label, value, ...notes) {
    return element('div.figure.card', {}, element('small', {}, label), element('strong', {}, value),
                   notes);
}

function note(...content) {
    return element('small', {}, content);
}

function progressFigure(search) {
    const {fraction, seconds_left: left, message, step, steps} = search.progress ?? {};
    const elapsed = duration(search.elapsed_s);
    if (search.state === 'preparing')
        return figure('Preparing', steps ? percent(step / steps) : '…', parts.bar(step / steps),
                      note(message));
    if (parts.hasEnded(search)) return figure('Time', elapsed, note(moment(search.created_at)));
    const timed = left != null && search.state === 'running';
    return figure(timed ? 'Time left' : 'Time so far', timed ? duration(left) : elapsed,
                  fraction != null && parts.bar(fraction), timed && note(`${elapsed} so far`));
}

function figures(search) {
    const {best, counts, objective, epochs_saved: saved, epochs_trained: trained} = search;
    const states =
        Object.entries(counts).map(([state, count]) => `${grouped(count)}\u00a0${state}`);
    const direction = objective?.direction === 'maximize' ? 'higher' : 'lower';
    return parts.row(
        'figures',
        figure(`Best ${parts.metricOf(search)}`, best ? score(best.objective) : '–',
               note(best && [parts.trialLink(search, best.number, `trial ${best.number}`), '; '],
                    objective && `${direction} is better`)),
        figure('Trials', grouped(parts.trialCount(search)), note(states.join(', '))),
        progressFigure(search),
        figure('Epochs trained', grouped(trained),
               saved >= 1 && note(`early stopping saved ${Math.round(saved)}`)));
}

function runningCard(search, running) {
    const progress = ({step, steps, message}) =>
        steps ? [parts.bar(step / steps), ` ${step}/${steps}`] : message;
    const line = trial => [parts.trialLink(search, trial.number), progress(trial.progress ?? {}),
                           trial.device, score(trial.objective), pairs(trial.params).join(', '),
                           duration(trial.elapsed_s)];
    const titles = ['Trial', 'Progress', 'Device', parts.metricOf(search), 'Parameters', 'Time'];
    return running.length > 0 &&
           parts.card('Running', null, parts.table(titles, running.map(line)));
}

function winnerCard(search) {
    const {best, test} = search;
    const parameters = Object.entries(best?.params ?? {}).map(([name, v]) => [name, exact(v)]);
    return best &&
           parts.card(parts.hasEnded(search) ? 'Winner' : 'Best so far',
                      parts.trialLink(search, best.number, `trial ${best.number}`), parts.facts([
                          ...parameters, ['On the test set', pairs(test, score).join(', ')],
                          ['Model', best.model_dir]
                      ]));
}

function confirmationCard(search) {
    const line =
        ({number,
          mean,
          spread,
          seeds}) => [parts.trialLink(search, number), score(mean), score(spread), rounded(seeds)];
    return search.confirmation &&
           parts.card('Confirmation', 'their mean on fresh seeds ranks the leaders',
                      parts.table(['Trial', 'Mean', 'Spread', 'Seeds'],
                                  search.confirmation.trials.map(line)),
                      element('p', {}, search.confirmation.message));
}

function setupCard(search) {
    return parts.card('Set-up', search.kind,
                      (search.summary ?? []).map(line => element('p', {}, line)),
                      element('details', {}, element('summary', {}, 'The spec, as understood'),
                              element('pre', {tabindex: 0}, JSON.stringify(search.spec, null, 2))));
}

export function searchView({search, trials, running, order}, {steer, setOrder}) {
    const scored = trials.filter(charts.hasScore), some = scored.length > 0;
    return [
        heading(search, steer),
        problems(search),
        figures(search),
        runningCard(search, running),
        parts.row('halves', charts.curvesCard(search, trials),
                  some && charts.historyCard(search, scored)),
        trials.length > 0 && rankingCard(search, trials, parts.trialCount(search), order, setOrder),
        parts.row('scatters', charts.scatterCards(search, scored)),
        parts.row('lopsided', charts.parallelCard(search, scored), charts.importanceCard(search)),
        parts.row('results', winnerCard(search), confirmationCard(search), setupCard(search)),
    ];
}
