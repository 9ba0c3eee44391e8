// The address after # says what is on show: #search=NAME&trial=N.

export function currentRoute() {
    const parts = new URLSearchParams(location.hash.slice(1));
    return {search: parts.get('search'), trial: parts.get('trial')};
}

export function linkTo(search, trial) {
    return `#${new URLSearchParams(trial == null ? {search} : {search, trial})}`;
}

// Takes a login link's token out of the address bar and the history.
export function takeToken() {
    const parts = new URLSearchParams(location.hash.slice(1));
    const token = parts.get('token');
    parts.delete('token');
    if (token !== null)
        history.replaceState(null, '', String(parts) ? `#${parts}` : location.pathname);
    return token;
}
