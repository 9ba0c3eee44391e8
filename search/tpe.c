#include "search/tpe.h"

enum { CANDIDATES = 24, MOST_GOOD = 20 };
#define GOOD_SHARE 0.15
#define WIDEST_SPREAD 0.2

/* A kernel on each of the points from `first` on, and one flat kernel that stands for ignorance. */
typedef struct {
    const Evidence *evidence;
    int first, count;
    bool ranked;                         /* better points weigh more */
    double widths[SPACE_MAX_PARAMETERS]; /* on an unordered axis, the chance of a free draw */
} Density;

static double weight(const Density *density, int index) {
    return density->ranked ? 2.0 * (density->count - index) / (density->count + 1) : 1;
}

static double spread_along(const Density *density, int axis) {
    double sum = 0, squares = 0;
    for (int i = 0; i < density->count; i++) {
        double position = evidence_point(density->evidence, density->first + i)[axis];
        sum += position;
        squares += position * position;
    }
    return sqrt(fmax(squares / density->count - pow(sum / density->count, 2), 0));
}

/* Scott's rule, with a floor that keeps a few like points from collapsing the search. */
static Density density_make(const Evidence *evidence, int first, int count, bool ranked) {
    Density density = {evidence, first, count, ranked};
    double scott = pow(count, -1.0 / (evidence->dimensions + 4));
    double least = fmax(0.02, 2.0 / (evidence->results + 4));
    for (int d = 0; d < evidence->dimensions; d++) {
        const Parameter *axis = &evidence->axes[d];
        double width = fmax(scott * fmin(spread_along(&density, d), WIDEST_SPREAD),
                            fmax(least, 0.4 / axis->levels));
        density.widths[d] = axis->ordered ? width : fmax(0.2, 1.0 / (count + 1));
    }
    return density;
}

/* A normal density, cut off at the ends of the axis. */
static double kernel(const Parameter *axis, double width, double centre, double position) {
    if (!axis->ordered)
        return width + (fabs(centre - position) < 0.5 / axis->levels) * (1 - width) * axis->levels;
    double score = (position - centre) / width;
    double inside = (erf(centre / (width * G_SQRT2)) + erf((1 - centre) / (width * G_SQRT2))) / 2;
    return exp(-score * score / 2) / (inside * width * sqrt(2 * G_PI));
}

static double log_density(const Density *density, const double *point) {
    const Evidence *evidence = density->evidence;
    double sum = 1;
    for (int i = 0; i < density->count; i++) {
        const double *centre = evidence_point(evidence, density->first + i);
        double product = weight(density, i);
        for (int d = 0; d < evidence->dimensions; d++)
            product *= kernel(&evidence->axes[d], density->widths[d], centre[d], point[d]);
        sum += product;
    }
    return log(sum / (density->count + 1));
}

static double draw_near(const Parameter *axis, double width, double centre, Random *random) {
    if (!axis->ordered)
        return random_uniform(random) < width ? random_uniform(random) : centre;
    double position = -1;
    while (position < 0 || position > 1)
        position = centre + width * random_normal(random);
    return position;
}

static void draw(const Density *density, Random *random, double *point) {
    const Evidence *evidence = density->evidence;
    double left = random_uniform(random) * (density->count + 1);
    int index = 0;
    while (index < density->count && (left -= weight(density, index)) > 0)
        index++;
    evidence_random_point(evidence, random, point);
    for (int d = 0; index < density->count && d < evidence->dimensions; d++) {
        double centre = evidence_point(evidence, density->first + index)[d];
        point[d] = parameter_snap(
            &evidence->axes[d], draw_near(&evidence->axes[d], density->widths[d], centre, random));
    }
}

/* Forecasts are too rough to home in on, so with them a point also gains by the volume around it
 * that holds no trial. */
static double log_room(const Evidence *evidence, const double *point) {
    return evidence->rough ? evidence->dimensions * evidence_log_clearance(evidence, point) : 0;
}

/* Trials that are still running count as bad, which keeps the next one away from them. */
void tpe_propose(const Evidence *evidence, Proposals *proposals) {
    int count = MIN((int)ceil(GOOD_SHARE * evidence->results), MOST_GOOD);
    while (count > 1 && isinf(evidence->losses[count - 1]))
        count--;
    Density good = density_make(evidence, 0, count, true);
    Density bad =
        density_make(evidence, count, evidence->results + evidence->pending - count, false);
    Random random = evidence->random;
    for (int i = 0; i < CANDIDATES; i++) {
        double point[SPACE_MAX_PARAMETERS];
        draw(&good, &random, point);
        proposals_offer(proposals, evidence, point,
                        log_density(&good, point) - log_density(&bad, point) +
                            log_room(evidence, point));
    }
}
