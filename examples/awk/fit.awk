# Fits y = 3x + 1 by gradient descent with momentum, and prints a report after each epoch.
BEGIN {
    points = 20
    for (epoch = 1; epoch <= 5; epoch++) {
        for (i = 1; i <= points; i++) {
            x = i / points
            miss = slope * x + offset - (3 * x + 1)
            slope_speed = momentum * slope_speed + miss * x
            offset_speed = momentum * offset_speed + miss
            slope -= rate * slope_speed
            offset -= rate * offset_speed
        }
        printf "fthpo: epoch=%d error=%.17g\n", epoch, (slope - 3) ^ 2 + (offset - 1) ^ 2
        fflush() # Or fthpo would see no report before the program ends.
    }
}
