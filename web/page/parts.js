// Small pieces that several views share.

import {element} from './dom.js';
import {linkTo} from './route.js';

export function metricOf(search) {
    return search.objective?.metric ?? 'objective';
}

export function hasEnded(search) {
    return ['completed', 'failed', 'cancelled'].includes(search.state);
}

export function trialCount(search) {
    return Object.values(search.counts).reduce((sum, count) => sum + count, 0);
}

export function parameterNames(trials) {
    const names = new Set();
    for (const trial of trials) Object.keys(trial.params ?? {}).forEach(name => names.add(name));
    return [...names];
}

export function card(title, note, ...body) {
    const heading = element('header', {}, element('h2', {}, title), element('small', {}, note));
    return element('section.card', {'data-key': `card ${title}`}, heading, body);
}

// Cards side by side where there is room; nothing without a card.
export function row(kind, ...cards) {
    return cards.flat().some(Boolean) && element(`div.${kind}.row`, {}, cards);
}

export function stateBadge({state}) {
    return element('span.state', {'data-state': state}, state);
}

export function bar(fraction) {
    const share = Math.min(1, Math.max(0, fraction || 0));
    return element('span.bar', {
        role: 'progressbar',
        'aria-valuenow': Math.round(100 * share),
        vars: {share},
    });
}

export function trialLink(search, number, text = number) {
    return element('a', {href: linkTo(search.name, number)}, text);
}

// A list of [name, value]; those with no value are left out.
export function facts(entries) {
    return element(
        'dl', {},
        entries.filter(([, value]) => value != null && value !== '' && value !== false)
            .map(([name, value]) => [element('dt', {}, name), element('dd', {}, value)]));
}

// A title is a text or a <th>; a row is a list of cells' contents, or a <tr>.
export function table(titles, rows) {
    const title = each => each instanceof Node ? each : element('th', {scope: 'col'}, each);
    const line = each => each instanceof Node ? each : tableRow({}, each);
    return element('div.scrolls', {tabindex: 0},
                   element('table', {}, element('thead', {}, element('tr', {}, titles.map(title))),
                           element('tbody', {}, rows.map(line))));
}

export function tableRow(properties, cells) {
    return element('tr', properties, cells.map(cell => element('td', {}, cell)));
}

export function failureNotice(title, failure, open) {
    return element('section.notice.failure', {}, element('h2', {}, title),
                   element('p.cause', {}, failure.message),
                   failure.advice && element('p', {}, element('b', {}, 'Advice: '), failure.advice),
                   failure.traceback
                       ? element('details', {open}, element('summary', {}, 'Traceback'),
                                 element('pre', {tabindex: 0}, failure.traceback))
                       : null);
}
