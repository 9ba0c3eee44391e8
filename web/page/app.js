// Holds the page's state, keeps it in step with the daemon, and draws it.

import {element, patch} from './dom.js';
import {hasEnded} from './parts.js';
import {hideTip, paintCharts} from './plot.js';
import {FIRST_ORDER} from './ranking.js';
import {currentRoute, takeToken} from './route.js';
import {searchView} from './search_view.js';
import {sidebar} from './sidebar.js';
import {ApiError, isLoggedIn, logInWith, logOut, source} from './source.js';
import {trialView} from './trial_view.js';
import {expiredView, firstStepsView, loginView, missingView} from './welcome.js';

const TICK_MS = 2000;
const RETRY_MS = 1500;
const LEAST_REST_MS = 250;
const FIRST_TRIALS = 100;
const OFFLINE =
    'No answer from the daemon. If it has stopped, fthpo open starts one and gives a new link.';

const state = {
    data: null,  // searches and machine; for the route, search, trials, running, trial and log
    trialsStale: true,
    order: FIRST_ORDER,
    loggedOut: false,
    tokenRefused: false,
    alert: null,
    refusal: null,  // of the last action
};
const loop = {
    busy: false,
    wanted: false,
    wake: null,
    stream: null
};

const actions = {
    steer: source.live && steer,
    setOrder: order => redraw({order}),
    logOut: () => {
        logOut();
        reconnect();
    },
};

function mainView(data) {
    if (state.loggedOut) return isLoggedIn() ? expiredView() : loginView(state.tokenRefused, logIn);
    if (data?.missing) return missingView(data.missing);
    if (!data?.search) return data && firstStepsView();
    return data.trial ? trialView(data) : searchView({...data, order: state.order}, actions);
}

function redraw(changes) {
    const {data, alert, refusal} = Object.assign(state, changes);
    const alerts = [alert, refusal, data?.machine?.held].filter(Boolean);
    const key = JSON.stringify([data?.search?.name, data?.trial?.number]);
    document.title = data?.search ? `${data.search.name} · fthpo` : 'fthpo';
    patch(document.querySelector('nav'), [data?.machine && sidebar(data, actions)]);
    patch(document.querySelector('main'), [
        alerts.map(text => element('p.alert', {role: 'alert'}, text)),
        element('div.view', {'data-key': key}, mainView(data)),
    ]);
    paintCharts();
}

// The list of trials is the one large reply. So a search first shows with its leaders alone, and
// the list is read again only after a change.
async function loadTrials(name, number) {
    const first = state.data?.search?.name !== name;
    const kept = !first && !state.trialsStale && state.data.trials;
    state.trialsStale = false;
    const [trials, running, trial] = await Promise.all([
        kept || source.trials(name, first ? FIRST_TRIALS : undefined), source.running(name),
        number && source.trial(name, number)
    ]);
    if (first && trials.length === FIRST_TRIALS) state.trialsStale = loop.wanted = true;
    return {trials, running, trial, log: trial && await source.log(name, number)};
}

function explainMissing(error) {
    if (error.status !== 404 && error.status !== 400) throw error;
    return {missing: error.message};
}

async function load() {
    const route = currentRoute(), listing = source.searches();
    const name = route.search ?? (await listing)[0]?.name;
    const [searches, machine, found] = await Promise.all(
        [listing, source.machine(), name && loadTrials(name, route.trial).catch(explainMissing)]);
    const search = found?.trials && searches.find(each => each.name === name);
    return {searches, machine, search, ...found};
}

function changesAfter(error) {
    if (error.status === 401) return {data: null, loggedOut: true, alert: null};
    return {trialsStale: true, alert: error instanceof ApiError ? error.message : OFFLINE};
}

function rest(ms) {
    return new Promise(resolve => setTimeout(loop.wake = resolve, ms));
}

// One load at a time, with rests that keep a large, busy search from occupying either side.
async function refresh() {
    loop.wanted = true;
    if (loop.busy) return;
    loop.busy = true;
    try {
        while (loop.wanted) {
            const began = performance.now();
            loop.wanted = false;
            redraw(
                await load().then(data => ({data, loggedOut: false, alert: null}), changesAfter));
            await rest(Math.max(LEAST_REST_MS, 4 * (performance.now() - began)));
        }
    } finally {
        loop.busy = false;
    }
}

function refreshNow() {
    refresh();
    loop.wake?.();
}

function noteChange(name) {
    state.trialsStale ||= name === undefined || name === (state.data?.search?.name ?? name);
    refresh();
}

// A hidden tab gives up its stream, since a browser allows only six connections to a server.
async function listen() {
    loop.stream?.abort();
    const {signal} = loop.stream = new AbortController();
    while (!signal.aborted && !document.hidden) {
        await source.listen(signal, noteChange, noteChange).catch(() => {});
        if (!signal.aborted && !state.loggedOut) refresh();
        await new Promise(resolve => setTimeout(resolve, RETRY_MS));
        if (state.loggedOut) return;
    }
}

async function steer(name, action) {
    if (action === 'cancel' && !confirm(`Cancel ${name}? Its running trials end now.`)) return;
    state.refusal = await source.steer(name, action).then(() => null, error => error.message);
    refreshNow();
}

function reconnect() {
    listen();
    refreshNow();
}

async function logIn(token) {
    state.tokenRefused = await logInWith(token).then(() => false, () => true);
    reconnect();
}

async function navigate() {
    const token = source.live ? takeToken() : null;
    if (currentRoute().search !== state.data?.search?.name) state.order = FIRST_ORDER;
    state.refusal = null;
    return token === null ? refreshNow() : logIn(token);
}

// Steps and times move without an event.
function tick() {
    if (!document.hidden && state.data?.searches.some(search => !hasEnded(search))) refresh();
}

addEventListener('hashchange', () => {
    hideTip();
    scrollTo(0, 0);
    navigate();
});
addEventListener('resize', paintCharts);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', paintCharts);
navigate().then(() => source.live && !loop.stream && listen());
if (source.live) {
    document.addEventListener('visibilitychange', listen);
    setInterval(tick, TICK_MS);
}
