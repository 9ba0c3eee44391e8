// The table of trials, sortable by any column.

import {element} from './dom.js';
import {duration, plural, rounded, score} from './format.js';
import {card, metricOf, parameterNames, stateBadge, table, tableRow, trialLink} from './parts.js';
import {compareValues} from './scales.js';

export const FIRST_ORDER = {
    column: 0,
    sign: 1,
    rows: 10
};
const MORE_ROWS = 100;

function columnsOf(search, trials) {
    return [
        {title: 'Rank', of: trial => trial.rank},
        {title: 'Trial', of: trial => trial.number, show: number => trialLink(search, number)},
        ...trials.some(trial => trial.repeats != null)
            ? [{title: 'Repeats', of: trial => trial.repeats}]
            : [],
        {title: 'State', of: trial => trial.state, show: state => stateBadge({state})},
        {title: metricOf(search), of: trial => trial.objective, show: score},
        ...parameterNames(trials).map(name => ({title: name, of: trial => trial.params?.[name]})),
        {title: 'Epochs', of: trial => trial.curve?.at(-1)?.[0]},
        {title: 'Time', of: trial => trial.elapsed_s, show: duration},
    ];
}

// Trials without the value come last, whichever way the order goes.
function sorted(trials, {of}, sign) {
    return [...trials].sort((a, b) => {
        const [x, y] = [of(a), of(b)];
        return x == null || y == null ? (x == null) - (y == null) : sign * compareValues(x, y);
    });
}

function heading({title}, column, order, setOrder) {
    const current = column === order.column;
    const onclick = () => setOrder({...order, column, sign: current ? -order.sign : 1});
    const sort = current && (order.sign > 0 ? 'ascending' : 'descending');
    return element('th', {scope: 'col', 'aria-sort': sort}, element('button', {onclick}, title));
}

function line(trial, columns) {
    const cells = columns.map(({of, show = rounded}) => of(trial) == null ? '' : show(of(trial)));
    return tableRow({'data-best': trial.rank === 1}, cells);
}

export function rankingCard(search, trials, total, order, setOrder) {
    const columns = columnsOf(search, trials);
    const shown =
        sorted(trials, columns[order.column] ?? columns[0], order.sign).slice(0, order.rows);
    const more = Math.min(MORE_ROWS, trials.length - shown.length);
    const onclick = () => setOrder({...order, rows: order.rows + MORE_ROWS});
    const note = total > trials.length ? `the best ${plural(trials.length, 'trial')} of ${total}`
                                       : plural(trials.length, 'trial');
    return card('Ranking', note,
                table(columns.map((column, i) => heading(column, i, order, setOrder)),
                      shown.map(trial => line(trial, columns))),
                more > 0 && element('button.more', {onclick}, `Show ${more} more`));
}
