/* Runs a command several times, and prints its least wall-clock milliseconds and its peak MB. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    struct rusage usage = {0};
    double least = 1e30;
    for (long run = argc > 2 ? strtol(argv[1], NULL, 10) : 0; run > 0; run--) {
        const double start = milliseconds();
        pid_t child = 0;
        int status = 0;
        if (posix_spawnp(&child, argv[2], &quiet, NULL, argv + 2, environ) ||
            wait4(child, &status, 0, &usage) < 0 || status)
            return EXIT_FAILURE;
        const double time = milliseconds() - start;
        least = time < least ? time : least;
    }
    printf("%.2f %.1f\n", least, (double)usage.ru_maxrss / 1024);
    return EXIT_SUCCESS;
}
