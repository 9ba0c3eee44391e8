// A scale places values between 0 and 1, and has ticks: {place(value), ticks(most)}.

import {exact, rounded} from './format.js';

function extent(values) {
    return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)],
                         [Infinity, -Infinity]);
}

function niceStep(rough, units) {
    const power = 10 ** Math.floor(Math.log10(rough));
    return units?.find(unit => unit >= rough) ??
           power * [1, 2, 5, 10].find(factor => factor * power >= rough);
}

// Counted first, since a step may be too small to change a huge value.
function multiples(low, high, step) {
    const first = Math.ceil(low / step - 1e-9);
    const length = Math.min(50, Math.floor(high / step + 1e-9) - first + 1);
    return Array.from({length}, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

function tickText(value) {
    return Math.abs(value) >= 1e6 ? Number(value.toPrecision(4)).toExponential()
                                  : rounded(value, 6);
}

export function linearScale(values, {whole = false, units, label = tickText} = {}) {
    let [low, high] = values.length ? extent(values) : [0, 1];
    if (low === high)
        [low, high] = [low - (Math.abs(low) / 10 || 1), high + (Math.abs(high) / 10 || 1)];
    const step = most => Math.max(niceStep((high - low) / most, units), whole ? 1 : 0);
    return {
        place: value => (value - low) / (high - low),
        ticks: most => multiples(low, high, step(most)).map(value => ({value, text: label(value)})),
    };
}

export function logScale(values) {
    const [low, high] = extent(values);
    const powers = linearScale([Math.log10(low), Math.log10(high)], {whole: true});
    const decades = multiples(Math.floor(Math.log10(low)), Math.log10(high), 1);
    const within = factors => decades.flatMap(power => factors.map(f => Number(`${f}e${power}`)))
                                  .filter(value => value >= low && value <= high);
    const ticks = most => [within([1, 2, 5]), within([1, 3])].find(each => each.length <= most) ??
                          powers.ticks(most).map(({value}) => Number(`1e${value}`));
    return {
        log: true,
        place: value => powers.place(Math.log10(value)),
        ticks: most => ticks(most).length < 2
                           ? linearScale(values).ticks(most)
                           : ticks(most).map(value => ({value, text: tickText(value)})),
    };
}

function choiceScale(values) {
    const levels = [...new Map(values.map(value => [exact(value), value])).values()];
    levels.sort(compareValues);
    const index = new Map(levels.map((value, i) => [exact(value), i]));
    return {
        discrete: true,
        place: value => (index.get(exact(value)) + 0.5) / levels.length,
        ticks: most => levels.filter((_, i) => i % Math.ceil(levels.length / (2 * most)) === 0)
                           .map(value => ({value, text: rounded(value)})),
    };
}

export function compareValues(a, b) {
    return typeof a === 'number' && typeof b === 'number' ? a - b
                                                          : exact(a).localeCompare(exact(b));
}

// `range` is the parameter's entry in the spec's space, if it has one of its own.
export function parameterScale(range, values) {
    const bounds = range?.loguniform ?? range?.uniform ?? range?.int;
    if (!Array.isArray(bounds) || !values.every(Number.isFinite)) return choiceScale(values);
    const all = [...bounds, ...values];
    return range.loguniform ? logScale(all) : linearScale(all, {whole: Boolean(range.int)});
}

// Losses that span orders of magnitude would flatten the good ones on a linear axis.
export function scoreScale(values) {
    const [low, high] = extent(values);
    const margin = (high - low) / 20;
    return low > 0 && high > 100 * low ? logScale(values)
                                       : linearScale([low - margin, high + margin]);
}
