#!/bin/sh
# Asks for trials and reports their epochs, with curl and jq.
set -eu
home=${FTHPO_HOME:-${XDG_STATE_HOME:-$HOME/.local/state}/fthpo}
search=$(fthpo submit "$(dirname "$0")/search.yaml")

# The token goes through standard input, to stay out of the process list.
post() {
    echo "Authorization: Bearer $(cat "$home/token")" |
        curl -sS --fail-with-body --noproxy '*' -H @- -d "${2:-}" \
            "$(cat "$home/url")/api/v1/searches/$search/$1"
}

while job=$(post ask) && [ -n "$job" ]; do
    trial=$(echo "$job" | jq .trial)
    [ "$trial" != null ] || { sleep 1 && continue; }
    for epoch in 1 2 3; do
        report=$(echo "$job" | jq -c --argjson epoch "$epoch" \
            '{attempt, $epoch, metrics: {loss: (.params.x * .params.x + 1 / $epoch)}}')
        [ "$(post "trials/$trial/reports" "$report" | jq -r .action)" = continue ] || break
    done
    post "trials/$trial/finish" "$(echo "$job" | jq -c '{attempt}')" >/dev/null
done
fthpo best "$search"
