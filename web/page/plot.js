// Charts on a canvas, which stays quick with 10,000 marks. Colours come from the style sheet.

import {element} from './dom.js';

const REACH_PX = 24;
const INSET_PX = 8;

export class Plot {
    constructor(canvas) {
        const style = getComputedStyle(canvas);
        this.width = canvas.clientWidth;
        this.height = canvas.clientHeight;
        canvas.width = this.width * devicePixelRatio;
        canvas.height = this.height * devicePixelRatio;
        this.pen = canvas.getContext('2d');
        this.pen.scale(devicePixelRatio, devicePixelRatio);
        Object.assign(this.pen, {font: `11px ${style.fontFamily}`, lineJoin: 'round'});
        this.colours = Object.fromEntries(['accent', 'winner', 'muted', 'line', 'card', 'text'].map(
            name => [name, style.getPropertyValue(`--${name}`)]));
        this.targets = canvas.targets = [];
    }

    line(points, {colour, alpha = 1, width = 1}) {
        Object.assign(this.pen,
                      {strokeStyle: this.colours[colour], globalAlpha: alpha, lineWidth: width});
        this.pen.beginPath();
        for (const [x, y] of points) this.pen.lineTo(x, y);
        this.pen.stroke();
    }

    dot([x, y], {colour, alpha = 1, radius}) {
        Object.assign(this.pen, {fillStyle: this.colours[colour], globalAlpha: alpha});
        this.pen.beginPath();
        this.pen.arc(x, y, radius, 0, 2 * Math.PI);
        this.pen.fill();
    }

    // A halo keeps the text readable on top of lines.
    text(words, [x, y], {align, room, colour = 'muted'}) {
        let shown = words.slice(0, 80);
        while (shown.length > 2 && this.pen.measureText(shown).width > room)
            shown = `…${shown.slice(2)}`;
        Object.assign(this.pen, {textAlign: align, textBaseline: 'middle', globalAlpha: 1});
        Object.assign(
            this.pen,
            {strokeStyle: this.colours.card, lineWidth: 3, fillStyle: this.colours[colour]});
        this.pen.strokeText(shown, x, y);
        this.pen.fillText(shown, x, y);
    }

    // Makes a point answer the pointer; `describe` gives its link and lines of text.
    target([x, y], describe) {
        this.targets.push({x, y, describe});
    }

    // Draws the grid, and returns the function from two values to a point.
    axes(xScale, yScale) {
        const yTicks = yScale.ticks(Math.floor(this.height / 36));
        const left = 8 + Math.max(0, ...yTicks.map(tick => this.pen.measureText(tick.text).width));
        const [first, last, bottom] =
            [left + INSET_PX, this.width - 2 * INSET_PX, this.height - 30];
        const x = value => first + xScale.place(value) * (last - first);
        const y = value => bottom - yScale.place(value) * (bottom - INSET_PX);
        for (const {value, text} of yTicks) {
            this.line([[left, y(value)], [this.width, y(value)]], {colour: 'line'});
            this.text(text, [left - 6, y(value)], {align: 'right'});
        }
        const xTicks = xScale.ticks(Math.max(3, Math.floor(this.width / 64)));
        for (const {value, text} of xTicks)
            this.text(text, [x(value), this.height - 8],
                      {align: 'center', room: (last - first) / xTicks.length});
        return (xValue, yValue) => [x(xValue), y(yValue)];
    }
}

function nearestTarget({target: canvas, offsetX, offsetY}) {
    let nearest = null, least = REACH_PX;
    for (const each of canvas.targets ?? []) {
        const distance = Math.hypot(each.x - offsetX, each.y - offsetY);
        if (distance <= least) [nearest, least] = [each, distance];
    }
    return nearest?.describe();
}

export function hideTip() {
    document.getElementById('tip').hidden = true;
}

function showTip(event) {
    const tip = document.getElementById('tip'), found = nearestTarget(event);
    event.target.style.cursor = found ? 'pointer' : '';
    tip.hidden = !found;
    tip.replaceChildren(...(found?.lines ?? []).map(line => element('div', {}, line)));
    tip.style.left =
        `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

function followTarget(event) {
    const found = nearestTarget(event);
    if (found) location.hash = found.link;
}

export function chart(label, paint, vars) {
    const pointer = {onpointermove: showTip, onpointerleave: hideTip, onclick: followTarget};
    return element('canvas', {role: 'img', 'aria-label': label, paint, vars, ...pointer});
}

export function paintCharts() {
    for (const canvas of document.querySelectorAll('canvas')) canvas.paint(new Plot(canvas));
}
