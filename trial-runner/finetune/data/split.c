#include "trial-runner/finetune/data/split.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double stratum;
    uint64_t order; /* the input's fingerprint, shuffled by the seed */
    uint32_t row;
} Entry;

/* SplitMix64's finaliser, which maps no two values to one. */
static uint64_t scramble(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
    return value ^ (value >> 31);
}

uint64_t input_fingerprint(const Example *example) {
    const uint64_t fnv_prime = 0x100000001B3;
    uint64_t hash = 0xCBF29CE484222325;
    for (TextRole role = TEXT_FIRST; role <= TEXT_SECOND; role++) {
        for (const char *p = example->texts[role]; *p; p++)
            if (!g_ascii_isspace(*p))
                hash =
                    (hash ^ (unsigned char)(g_ascii_isupper(*p) ? *p + 'a' - 'A' : *p)) * fnv_prime;
        hash = scramble(hash);
    }
    return hash;
}

size_t *label_counts(const GArray *examples, const Labels *labels) {
    size_t *counts = g_new0(size_t, labels->names->len + 1);
    for (size_t row = 0; row < examples->len; row++)
        for (size_t i = 0; i < example_at(examples, row)->answer.label_count; i++)
            counts[example_label(labels, example_at(examples, row), i)]++;
    return counts;
}

/* The score, or the class, or the rarest of several labels. */
static double stratum_of(const Example *example, const Labels *labels, const size_t *counts) {
    int32_t rarest = -1;
    for (size_t i = 0; i < example->answer.label_count; i++) {
        int32_t label = example_label(labels, example, i);
        rarest = rarest < 0 || counts[label] < counts[rarest] ? label : rarest;
    }
    return labels->task == TASK_REGRESSION ? example->answer.score : rarest;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_input(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->stratum, b->stratum);
}

static int by_stratum(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return a->stratum != b->stratum ? COMPARE(a->stratum, b->stratum) : COMPARE(a->order, b->order);
}

static size_t group_size(const Entry *entries, size_t start, size_t count) {
    size_t size = 1;
    while (start + size < count && entries[start + size].order == entries[start].order)
        size++;
    return size;
}

/* Sorted by stratum, and at random within one, with an input's rows side by side. */
static Entry *line_up(const GArray *examples, const Labels *labels, const size_t *counts,
                      uint64_t seed) {
    Entry *entries = g_new(Entry, examples->len);
    for (uint32_t row = 0; row < examples->len; row++)
        entries[row] =
            (Entry){stratum_of(example_at(examples, row), labels, counts),
                    scramble(input_fingerprint(example_at(examples, row)) ^ scramble(seed)), row};
    qsort(entries, examples->len, sizeof *entries, by_input);
    for (size_t start = 0, size = 0; start < examples->len; start += size) {
        size = group_size(entries, start, examples->len);
        double stratum = entries[start + entries[start].order % size].stratum;
        for (size_t i = start; i < start + size; i++)
            entries[i].stratum = stratum;
    }
    qsort(entries, examples->len, sizeof *entries, by_stratum);
    return entries;
}

typedef struct {
    const GArray *examples;
    const Labels *labels;
    size_t *counts;  /* of each label, among the rows not chosen */
    bool keeps_last; /* row of each label unchosen */
    bool *chosen;
    size_t chosen_count;
} Choice;

/* Returns whether some label has no rows left. */
static bool shift_counts(Choice *choice, const Entry *group, size_t size, int change) {
    bool exhausted = false;
    for (size_t i = 0; i < size; i++) {
        const Example *example = example_at(choice->examples, group[i].row);
        for (size_t j = 0; j < example->answer.label_count; j++)
            exhausted |= (choice->counts[example_label(choice->labels, example, j)] += change) == 0;
    }
    return exhausted;
}

static bool try_choose(Choice *choice, const Entry *group, size_t size) {
    if (choice->keeps_last && (shift_counts(choice, group, size, -1) ||
                               choice->chosen_count + size == choice->examples->len)) {
        shift_counts(choice, group, size, 1);
        return false;
    }
    for (size_t i = 0; i < size; i++)
        choice->chosen[group[i].row] = true;
    choice->chosen_count += size;
    return true;
}

/* Systematic sampling: each row adds `share` to a debt, and a group is taken once a row is owed.
 * One input that alone would fill the sample is passed over. */
static bool *choose(const GArray *examples, const Labels *labels, double share, bool keeps_last,
                    uint64_t seed) {
    g_autofree size_t *counts = label_counts(examples, labels);
    g_autofree Entry *entries = line_up(examples, labels, counts, seed);
    Choice choice = {examples, labels, counts, keeps_last, g_new0(bool, examples->len)};
    double owed = ldexp((double)(scramble(seed + 1) >> 11), -53);
    for (size_t start = 0, size = 0; start < examples->len; start += size) {
        size = group_size(entries, start, examples->len);
        if (size > 1 && (double)size > share * examples->len)
            continue;
        bool taken = owed + share >= 1 && try_choose(&choice, entries + start, size);
        owed += (double)size * (share - taken);
    }
    for (size_t start = 0, size = 0; start < examples->len && !choice.chosen_count; start += size) {
        size = group_size(entries, start, examples->len);
        try_choose(&choice, entries + start, size);
    }
    return choice.chosen;
}

void split_off(GArray *examples, GArray *held_out, const Labels *labels, double share,
               uint64_t seed) {
    g_autofree bool *chosen = choose(examples, labels, share, true, seed);
    size_t kept = 0;
    for (size_t row = 0; row < examples->len; row++)
        if (chosen[row])
            g_array_append_vals(held_out, example_at(examples, row), 1);
        else
            g_array_index(examples, Example, kept++) = *example_at(examples, row);
    g_array_set_size(examples, kept);
}

GArray *split_sample(const GArray *examples, const Labels *labels, size_t rows, uint64_t seed) {
    g_autofree bool *chosen = choose(examples, labels, (double)rows / examples->len, false, seed);
    GArray *sample = g_array_sized_new(false, false, sizeof(Example), rows);
    for (size_t row = 0; row < examples->len; row++)
        if (chosen[row])
            g_array_append_vals(sample, example_at(examples, row), 1);
    return sample;
}
