// Figures as people read them. An absent value gives an empty string.

export function score(value) {
    if (typeof value !== 'number') return value ?? '';
    const size = Math.abs(value);
    if (size >= 100 && size < 1e7) return value.toFixed(1);
    return size === 0 || (size >= 0.01 && size < 100) ? value.toFixed(4) : value.toExponential(3);
}

export function exact(value) {
    if (typeof value === 'number' && value !== 0 && Math.abs(value) < 1e-3)
        return value.toExponential();
    return typeof value === 'string' ? value : JSON.stringify(value) ?? '';
}

export function rounded(value, digits = 3) {
    if (typeof value !== 'number' || Number.isInteger(value)) return exact(value);
    // 0.999 and 0.9999 are different betas, and neither is 1.
    return exact(Number(value.toPrecision(Math.abs(value - 1) < 0.01 ? digits + 2 : digits)));
}

export function duration(seconds) {
    if (typeof seconds !== 'number') return '';
    const whole = Math.round(seconds);
    if (whole < 60) return `${whole < 10 ? Number(seconds.toPrecision(2)) : whole}s`;
    const [size, unit, partSize, partUnit] = whole < 3600    ? [60, 'm', 1, 's']
                                             : whole < 86400 ? [3600, 'h', 60, 'm']
                                                             : [86400, 'd', 3600, 'h'];
    const part = Math.floor(whole % size / partSize);
    return `${Math.floor(whole / size)}${unit}${part ? ` ${part}${partUnit}` : ''}`;
}

export function percent(fraction) {
    return `${Math.round(100 * fraction)}%`;
}

// toLocaleString would cost the first view the loading of a locale.
export function grouped(count) {
    return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function moment(seconds) {
    const time = new Date(1000 * seconds);
    return `${time.toDateString()}, ${time.toTimeString().slice(0, 5)}`;
}

export function plural(count, noun) {
    return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function pairs(object, format = rounded) {
    return Object.entries(object ?? {}).map(([name, value]) => `${name} ${format(value)}`);
}

// A log as a terminal would leave it: no colour codes, and each progress bar's last state.
export function terminalText(text) {
    return text.replace(/\x1b\[[ -?]*[@-~]/g, '')
        .split('\n')
        .map(line => line.split('\r').findLast(part => part) ?? '')
        .join('\n');
}
