// The searches, and what each device is doing.

import {element} from './dom.js';
import {plural, score} from './format.js';
import {bar, hasEnded, stateBadge, trialCount, trialLink} from './parts.js';
import {linkTo} from './route.js';

function searchItem(search, current) {
    const best = search.best ? `, best ${score(search.best.objective)}` : '';
    const link =
        element('a', {href: linkTo(search.name), 'aria-current': search.name === current && 'page'},
                element('b', {}, search.name), stateBadge(search),
                element('small', {}, plural(trialCount(search), 'trial') + best),
                !hasEnded(search) && bar(search.progress?.fraction));
    return element('li', {'data-key': search.name}, link);
}

function device(name, share, ...notes) {
    return element('li', {}, element('b', {}, name), bar(share),
                   notes.map(note => element('small', {}, note)));
}

function gpuItem(gpu) {
    const uses = gpu.trials.map(
        ({search, trial}) => [trialLink({name: search}, trial, `${search} trial ${trial}`), ' ']);
    const memory =
        `${(gpu.memory_used_mib / 1024).toFixed(1)} of ${Math.round(gpu.memory_mib / 1024)}`;
    return device(`GPU ${gpu.index}`, gpu.share_used, gpu.name, `${memory} GiB`,
                  gpu.note ?? (uses.length ? uses : 'idle'));
}

function devices({cores, free_cores: free, gpus, running}) {
    return [
        element('h2', {}, 'Devices'),
        element('ul.devices', {}, gpus.map(gpuItem),
                device('CPU', 1 - free / cores, `${free} of ${plural(cores, 'core')} free`,
                       `${plural(running, 'trial')} running`)),
    ];
}

export function sidebar({searches, machine, search}, {logOut}) {
    return [
        element('h2', {}, 'Searches'),
        element('ul.searches', {}, searches.map(each => searchItem(each, search?.name))),
        devices(machine),
        element('footer', {}, `version ${machine.version}`,
                element('button', {onclick: logOut}, 'Log out')),
    ];
}
