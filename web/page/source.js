// Where the data comes from: the daemon, or the snapshot inside an exported file.

const TOKEN_KEY = 'fthpo-token';
const LOG_TAIL_BYTES = 65536;
const MOST_TRIALS = 10000;

export class ApiError extends Error {
    constructor(status, message) {
        super(message);
        this.status = status;
    }
}

// Only this daemon's own login is kept, which is worthless to whoever listens here after it.
export async function logInWith(token) {
    logOut();
    const reply = await request('/login', 'POST', token);
    localStorage.setItem(TOKEN_KEY, (await reply.json()).token);
}

export function logOut() {
    localStorage.removeItem(TOKEN_KEY);
}

export function isLoggedIn() {
    return Boolean(localStorage.getItem(TOKEN_KEY));
}

async function request(path, method = 'GET', token = localStorage.getItem(TOKEN_KEY)) {
    // What can't be a header's value is no token.
    if (!/^[!-~]+$/.test(token ?? '')) throw new ApiError(401, 'no token');
    const headers = {Authorization: `Bearer ${token}`};
    const reply = await fetch(`api/v1${path}`, {method, headers, cache: 'no-store'});
    if (reply.ok) return reply;
    const body = await reply.json().catch(() => null);
    throw new ApiError(reply.status, body?.error?.message ?? reply.statusText);
}

async function get(path) {
    return (await request(path)).json();
}

function pathOf(search, trial) {
    const tail = trial == null ? '' : `/trials/${encodeURIComponent(trial)}`;
    return `/searches/${encodeURIComponent(search)}${tail}`;
}

// Read with fetch, since EventSource can't send a header. Returns when the stream ends.
async function listen(signal, onOpen, onChange) {
    const reply = await request('/events');
    const reader = reply.body.pipeThrough(new TextDecoderStream(), {signal}).getReader();
    onOpen();
    for (let rest = '', part; !(part = await reader.read()).done;) {
        const lines = (rest + part.value).split('\n');
        rest = lines.pop();
        for (const line of lines.filter(each => each.startsWith('data:')))
            onChange(JSON.parse(line.slice('data:'.length)).search);
    }
}

const daemon = {
    live: true,
    listen,
    machine: () => get('/machine'),
    searches: async () => (await get('/searches')).searches,
    trials: async (name, limit = MOST_TRIALS) =>
        (await get(`${pathOf(name)}/trials?brief=true&limit=${limit}`)).trials,
    running: async name =>
        (await get(`${pathOf(name)}/trials?brief=true&state=running&order=number`)).trials,
    trial: (name, number) => get(pathOf(name, number)),
    log: async (name, number) =>
        (await request(`${pathOf(name, number)}/log?offset=-${LOG_TAIL_BYTES}`)).text(),
    steer: (name, action) => request(`${pathOf(name)}/${action}`, 'POST'),
};

function snapshot({search, trials}) {
    return {
        live: false,
        machine: async () => null,
        searches: async () => [search],
        trials: async () => trials,
        running: async () => trials.filter(trial => trial.state === 'running'),
        trial: async (_, number) => trials.find(trial => String(trial.number) === number),
        log: async () => null,
    };
}

const embedded = document.getElementById('snapshot');
export const source = embedded ? snapshot(JSON.parse(embedded.textContent)) : daemon;
