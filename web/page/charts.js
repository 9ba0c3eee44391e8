// A search's charts. `trials` is best first, and is drawn in reverse, so that the best lie on top.

import {element} from './dom.js';
import {duration, pairs, percent, score} from './format.js';
import {bar, card, metricOf, parameterNames} from './parts.js';
import {chart} from './plot.js';
import {linkTo} from './route.js';
import {linearScale, parameterScale, scoreScale} from './scales.js';

const TIME_UNITS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600, 86400];
const MOST_PARAMETERS = 12;
const MOST_LINES = 1000;

export function hasScore(trial) {
    return trial.rank != null && trial.repeats == null && Number.isFinite(trial.objective);
}

function lookOf(trial, count, chosen = trial.rank === 1) {
    if (chosen) return {colour: 'winner', width: 2.5, radius: 4.5};
    const stopped = trial.state !== 'completed' && trial.state !== 'running';
    const density = Math.min(1, Math.max(0.25, Math.sqrt(40 / count)));
    const look = stopped ? {colour: 'muted', alpha: 0.4} : {colour: 'accent', alpha: 0.75};
    return {...look, alpha: look.alpha * density, width: 1.5, radius: 1.5 + 2 * density};
}

function describer(search, trial, value = trial.objective) {
    return () => ({
               link: linkTo(search.name, trial.number),
               lines: [
                   `Trial ${trial.number}, ${trial.state}`, `${metricOf(search)} ${score(value)}`,
                   ...pairs(trial.params).slice(0, MOST_PARAMETERS)
               ],
           });
}

// The leaders, and an even sample of the rest: more lines would only cost time.
function thinned(trials, keep) {
    const stride = Math.ceil(2 * trials.length / MOST_LINES);
    return trials.filter((trial, i) => i < MOST_LINES / 2 || i % stride === 0 || trial === keep);
}

function finitePoints(trial) {
    return (trial.curve ?? []).filter(([, value]) => Number.isFinite(value));
}

function paintCurves(plot, search, trials, chosen) {
    const points = trials.flatMap(finitePoints), epochs = points.map(([epoch]) => epoch);
    const at = plot.axes(linearScale(epochs, {whole: epochs.every(Number.isInteger)}),
                         scoreScale(points.map(([, value]) => value)));
    for (const trial of [chosen, ...trials.filter(each => each !== chosen)].reverse()) {
        const look = lookOf(trial, trials.length, trial === chosen), own = finitePoints(trial);
        plot.line(own.map(point => at(...point)), look);
        const ranked = own.find(([epoch]) => epoch === trial.best_epoch) ?? own.at(-1);
        if (ranked) plot.dot(at(...ranked), {...look, radius: look.radius - 1});
        for (const point of own) plot.target(at(...point), describer(search, trial, point[1]));
    }
}

function legend(first) {
    return [['winner', first], ['accent', 'full length'], ['muted', 'stopped early']].map(
        ([colour, text]) => element('span.key', {vars: {colour: `var(--${colour})`}}, text));
}

export function curvesCard(search, trials, number) {
    const chosen = trials.find(trial => trial.number === number) ?? trials[0];
    if (!trials.some(trial => finitePoints(trial).length > 1)) return null;
    const paint = plot => paintCurves(plot, search, thinned(trials, chosen), chosen);
    return card('Learning curves', legend(number ? `trial ${number}` : 'best'),
                chart(`${metricOf(search)} by epoch, for each trial`, paint));
}

function paintDot(plot, point, search, trial, count) {
    plot.dot(point, lookOf(trial, count));
    plot.target(point, describer(search, trial));
}

function scoredAt({started_at: start, ended_at: end, elapsed_s: elapsed}) {
    return end ?? start + elapsed;
}

function paintHistory(plot, search, trials) {
    const time = trial => Math.max(0, scoredAt(trial) - search.created_at);
    const at =
        plot.axes(linearScale([0, ...trials.map(time)], {units: TIME_UNITS_S, label: duration}),
                  scoreScale(trials.map(trial => trial.objective)));
    const better = search.objective.direction === 'maximize' ? Math.max : Math.min, steps = [];
    let best;
    for (const trial of [...trials].sort((a, b) => time(a) - time(b))) {
        steps.push(at(time(trial), best ?? trial.objective));
        best = better(best ?? trial.objective, trial.objective);
        steps.push(at(time(trial), best));
    }
    plot.line(steps, {colour: 'winner', width: 2});
    for (const trial of [...trials].reverse())
        paintDot(plot, at(time(trial), trial.objective), search, trial, trials.length);
}

export function historyCard(search, scored) {
    return card('Best score over time', metricOf(search),
                chart('The best score so far, and each trial as it ended',
                      plot => paintHistory(plot, search, scored)));
}

// The most important parameters first, each with the trials that have it and its scale.
function dimensions(search, scored) {
    const weight = name => search.importance?.[name] ?? 0;
    const names = parameterNames(scored).sort((a, b) => weight(b) - weight(a));
    return names.slice(0, MOST_PARAMETERS).map(name => {
        const trials = scored.filter(trial => Object.hasOwn(trial.params, name));
        const values = trials.map(trial => trial.params[name]);
        return {name, trials, scale: parameterScale(search.spec?.space?.[name], values)};
    });
}

function paintScatter(plot, search, {name, trials, scale}) {
    const at = plot.axes(scale, scoreScale(trials.map(trial => trial.objective)));
    for (const trial of [...trials].reverse()) {
        const [x, y] = at(trial.params[name], trial.objective);
        const spread = scale.discrete ? 20 * (trial.number * 0.618 % 1 - 0.5) : 0;
        paintDot(plot, [x + spread, y], search, trial, trials.length);
    }
}

export function scatterCards(search, scored) {
    return dimensions(search, scored)
        .map(dimension => card(dimension.name, dimension.scale.log && 'log scale',
                               chart(`${metricOf(search)} against ${dimension.name}`,
                                     plot => paintScatter(plot, search, dimension))));
}

function paintParallel(plot, search, trials, axes) {
    const gap = (plot.width - 130) / (axes.length - 1), [top, bottom] = [32, plot.height - 10];
    const at = (i, value) => [65 + i * gap, bottom - axes[i].scale.place(value) * (bottom - top)];
    for (const trial of [...trials].reverse()) {
        const points = axes.map((axis, i) => at(i, axis.of(trial))).filter(([, y]) => !isNaN(y));
        const fading = 1 - 0.8 * trials.indexOf(trial) / trials.length;
        const look = lookOf(trial, trials.length);
        plot.line(points, {...look, alpha: (look.alpha ?? 1) * fading});
        points.forEach(point => plot.target(point, describer(search, trial)));
    }
    axes.forEach(({name, scale}, i) => {
        const x = 65 + i * gap, room = Math.min(gap - 8, 130);
        plot.line([[x, top], [x, bottom]], {colour: 'muted', alpha: 0.6});
        plot.text(name, [x, 10], {align: 'center', room, colour: 'text'});
        for (const {value, text} of scale.ticks(5))
            plot.text(text, [x - 5, at(i, value)[1]], {align: 'right', room: i ? room : 58});
    });
}

export function parallelCard(search, scored) {
    const axes = dimensions(search, scored).map(each => ({...each, of: t => t.params[each.name]}));
    if (axes.length < 2) return null;
    const scale = scoreScale(scored.map(trial => trial.objective));
    axes.push({name: metricOf(search), scale, of: trial => trial.objective});
    const paint = plot => paintParallel(plot, search, thinned(scored), axes);
    return card('Parallel coordinates', 'better trials are stronger',
                element('div.scrolls', {},
                        chart('Each trial as a line through its parameters and its score', paint,
                              {'least-width': `${axes.length * 90}px`})));
}

export function importanceCard(search) {
    const shares = Object.entries(search.importance ?? {}).sort((a, b) => b[1] - a[1]);
    const row = ([name, share]) =>
        element('li', {}, element('span', {}, name), element('b', {}, percent(share)), bar(share));
    return shares.length > 1 &&
           card('Importance', 'share of the variation',
                element('ul.shares', {}, shares.slice(0, MOST_PARAMETERS).map(row)));
}
