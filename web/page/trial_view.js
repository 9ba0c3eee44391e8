// One trial: why it failed, if it did; its parameters, epochs and log.

import {curvesCard} from './charts.js';
import {element} from './dom.js';
import {duration, exact, rounded, score, terminalText} from './format.js';
import * as parts from './parts.js';
import {linkTo} from './route.js';

function heading(search, trial) {
    const result = trial.objective != null && `${parts.metricOf(search)} ${score(trial.objective)}`;
    return element('header.title', {},
                   element('h1', {}, element('a', {href: linkTo(search.name)}, search.name),
                           ` / trial ${trial.number}`),
                   parts.stateBadge(trial),
                   element('span.aside', {}, result, trial.rank != null && `, rank ${trial.rank}`));
}

function exactEntries(object) {
    return Object.entries(object ?? {}).map(([name, value]) => [name, exact(value)]);
}

function detailsCard(search, trial) {
    const {step, steps} = trial.progress ?? {};
    return parts.card('Details', null, parts.facts([
        ['Progress', steps > 0 && [parts.bar(step / steps), ` ${step}/${steps}`]],
        ['Repeats trial', trial.repeats != null && parts.trialLink(search, trial.repeats)],
        ['Time', duration(trial.elapsed_s)],
        ['Placed on', trial.device],
        ['Seed', trial.seed],
        ['Attempt', trial.attempt],
        ...exactEntries(trial.facts),
        ['Folder', trial.dir],
        ['Model', trial.model_dir],
    ]));
}

function reportsCard(title, reports, bestEpoch) {
    const names = [...new Set(reports?.flatMap(report => Object.keys(report.metrics)))];
    const line = ({epoch, metrics}) =>
        parts.tableRow({'data-best': epoch === bestEpoch},
                       [rounded(epoch), ...names.map(name => score(metrics[name]))]);
    return names.length > 0 &&
           parts.card(title, null, parts.table(['Epoch', ...names], reports.map(line)));
}

function logCard(search, trial, log) {
    const whole = `fthpo logs ${search.name} ${trial.number} prints all of it`;
    return Boolean(log) &&
           parts.card('Log', whole,
                      element('div.log', {tabindex: 0}, element('pre', {}, terminalText(log))));
}

export function trialView({search, trials, trial, log}) {
    return [
        heading(search, trial),
        trial.failure && parts.failureNotice(`Failed (${trial.failure.kind})`, trial.failure, true),
        parts.row('results',
                  parts.card('Parameters', null, parts.facts(exactEntries(trial.params))),
                  detailsCard(search, trial)),
        parts.row('halves', curvesCard(search, trials, trial.number),
                  reportsCard('Epochs', trial.epochs, trial.best_epoch)),
        reportsCard('Evaluations outside training', trial.evaluations),
        logCard(search, trial, log),
    ];
}
