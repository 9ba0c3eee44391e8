// Builds elements, and updates the page in place. Data only ever becomes text nodes and attribute
// values, so nothing in a name or a log can be read as HTML.

// Keys that start with "on" are handlers, `vars` sets CSS variables, and `paint` draws a canvas.
export function element(selector, properties = {}, ...children) {
    const [tag, ...classes] = selector.split('.');
    const node = document.createElement(tag);
    if (classes.length) node.className = classes.join(' ');
    for (const [key, value] of Object.entries(properties)) {
        if (key.startsWith('on') || key === 'paint' || key === 'vars')
            node[key] = value;
        else if (value !== false && value != null)
            node.setAttribute(key, value === true ? '' : value);
    }
    applyVars(node);
    for (const child of present(children)) node.append(child);
    return node;
}

function present(children) {
    return children.flat(Infinity).filter(child => child != null && child !== false);
}

function applyVars(node) {
    for (const [name, value] of Object.entries(node.vars ?? {}))
        node.style.setProperty(`--${name}`, value);
}

// The reader opens a <details>, painting sizes a canvas, and `vars` make the style.
const UNMANAGED = new Set(['open', 'width', 'height', 'style']);

function updateAttributes(node, wanted) {
    for (const name of node.getAttributeNames())
        if (!UNMANAGED.has(name) && !wanted.hasAttribute(name)) node.removeAttribute(name);
    for (const {name, value} of wanted.attributes)
        if (!UNMANAGED.has(name) && node.getAttribute(name) !== value)
            node.setAttribute(name, value);
    for (const key of ['onclick', 'onsubmit', 'paint', 'vars']) node[key] = wanted[key] ?? null;
    applyVars(node);
}

function identity(node) {
    return node.dataset?.key ?? `${node.nodeName} ${node.classList?.[0]}`;
}

function update(node, wanted) {
    if (node.nodeType !== Node.TEXT_NODE) {
        updateAttributes(node, wanted);
        patch(node, [...wanted.childNodes]);
    } else if (node.data !== wanted.data) {
        node.data = wanted.data;
    }
}

// Keeps the nodes that are already right, and with them the focus, selection and scrolling.
export function patch(parent, children) {
    let next = parent.firstChild;
    for (const wanted of present(children)) {
        let match = next;
        while (match && identity(match) !== identity(wanted)) match = match.nextSibling;
        if (!match) {
            parent.insertBefore(wanted, next);
            continue;
        }
        removeRange(next, match);
        update(match, wanted);
        next = match.nextSibling;
    }
    removeRange(next, null);
}

function removeRange(node, end) {
    while (node !== end) {
        const after = node.nextSibling;
        node.remove();
        node = after;
    }
}
