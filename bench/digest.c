/* bench/digest.c: a digest of the lines of standard input, to compare the answers of two tools.
 *
 *     spill-digest [--ordered] < file
 *
 * Prints the number of lines and the sum of their 64-bit hashes. A sum ignores order and, unlike
 * an exclusive or, counts repeats. With --ordered a line's hash also covers its position. A last
 * line without a newline differs from one with it. This catches mistakes, not forgeries, and
 * shares no code with the engine that it checks.
 */

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One step of SplitMix64: a bijection in which every bit affects every other. */
static uint64_t mix(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

static uint64_t hash_line(const char *line, size_t bytes, uint64_t seed)
{
    uint64_t hash = mix(mix(seed) ^ bytes);
    uint64_t word;
    for (; bytes >= sizeof word; line += sizeof word, bytes -= sizeof word) {
        memcpy(&word, line, sizeof word);
        hash = mix(hash ^ word);
    }
    word = 0;
    memcpy(&word, line, bytes);
    return mix(hash ^ word);
}

int main(int argc, char **argv)
{
    bool ordered = argc == 2 && strcmp(argv[1], "--ordered") == 0;
    if (argc > 1 && !ordered) {
        fputs("usage: spill-digest [--ordered] < file\n", stderr);
        return 2;
    }

    char *line = NULL;
    size_t capacity = 0;
    uint64_t lines = 0, sum = 0;
    for (ssize_t bytes; (bytes = getline(&line, &capacity, stdin)) > 0; lines++)
        sum += hash_line(line, (size_t)bytes, ordered ? lines : 0);
    free(line);

    if (!feof(stdin)) {
        perror("spill-digest: cannot read standard input");
        return 1;
    }
    printf("%" PRIu64 " lines, digest %016" PRIx64 "\n", lines, sum);
    return 0;
}
