// What stands in place of a search: the login, the first steps, or why there is nothing to show.

import {element} from './dom.js';

function welcome(title, ...body) {
    return element('section.welcome.card', {}, element('h1', {}, title), body);
}

export function loginView(refused, logIn) {
    const onsubmit = event => {
        event.preventDefault();
        logIn(event.target.querySelector('input').value.trim());
    };
    return welcome(
        'Log in',
        element('p', {}, 'Run ', element('code', {}, 'fthpo open'),
                ' for a link that logs in, or paste the file ', element('code', {}, 'token'),
                ' from the daemon’s home folder.'),
        refused && element('p.refused', {role: 'alert'}, 'The daemon refused that token.'),
        element('form', {onsubmit},
                element('input', {type: 'password', 'aria-label': 'Token', required: true}),
                element('button.action', {}, 'Log in')));
}

// No form here: another user's program may have taken the address.
export function expiredView() {
    return welcome('Log in again', element('p', {}, 'A login ends with its daemon. Run ',
                                           element('code', {}, 'fthpo open'), ' for a new link.'));
}

export function firstStepsView() {
    return welcome('No searches yet', element('p', {}, 'Start one, and it appears here.'),
                   element('pre', {}, 'fthpo init train.csv\nfthpo run search.yaml'));
}

export function missingView(message) {
    return welcome('Not found', element('p', {}, message),
                   element('a', {href: '#'}, 'The latest search'));
}
