// Questions other than a census or one path, as plain contest code on one thread.
//
//   ./queries tolls distances        how many states, and the cost of the goal: a cost array
//   ./queries tolls solutions        the least cost, and how many paths modulo 2^64: a count array
//   ./queries hanoi solutions SIZE   the same by breadth-first search
//   ./queries hanoi hardest SIZE     how many states, and the most moves: edges stored by target
//   ./queries twins|mirrored         the layers or the least cost, with one state for each key
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>
using namespace std;

const int FAR = 1 << 30;
const pair<int, int> STEPS[4] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

// Dial's algorithm, until `goal` is final. It gives the number of paths, if it counts: no move may
// then be free.
template <int Ring, bool Counts, class Moves> uint64_t dial(int start, int goal, vector<int> &best, Moves moves) {
    vector<vector<int>> buckets(Ring);
    vector<uint64_t> ways(Counts ? best.size() : 0);
    best[start] = 0, buckets[0].push_back(start);
    if (Counts) ways[start] = 1;
    for (int cost = 0, last = 0; cost <= last; buckets[cost++ % Ring].clear())
        for (size_t at = 0; at < buckets[cost % Ring].size(); ++at) {
            int state = buckets[cost % Ring][at];
            if (best[state] != cost) continue;
            if (state == goal) return Counts ? ways[goal] : 0;
            moves(state, [&](int to, int step) {
                if (cost + step < best[to]) {
                    best[to] = cost + step, last = max(last, best[to]), buckets[best[to] % Ring].push_back(to);
                    if (Counts) ways[to] = ways[state];
                } else if (Counts && cost + step == best[to]) {
                    ways[to] += ways[state];
                }
            });
        }
    return 0;
}

template <class Visit> void hanoi(uint32_t s, int size, Visit visit) {
    int top[4];
    for (uint32_t peg = 0; peg < 4; ++peg) {
        uint32_t same = ~(s ^ peg * 0x55555555);
        top[peg] = __builtin_ctz((same & same >> 1 & 0x55555555) | 1 << 2 * size);
    }
    for (int from = 0; from < 4; ++from)
        for (int to = 0; to < 4; ++to)
            if (top[from] < top[to]) visit(s ^ (from ^ to) << top[from]);
}

int main(int count, char **arguments) {
    string name = arguments[1], question = count > 2 ? arguments[2] : "";
    if (name == "tolls") {
        const int N = 1500, LEVELS = 6, goal = (N * N - 1) * LEVELS;
        auto moves = [&](int s, auto relax) {
            int passes = s % LEVELS;
            for (auto [dx, dy] : STEPS) {
                unsigned x = s / LEVELS / N + dx, y = s / LEVELS % N + dy;
                if (x >= N || y >= N) continue;
                int to = (x * N + y) * LEVELS + passes;
                relax(to, (x * 7919 + y * 104729 + x * y * 31) % 500 + 1);
                if (passes) relax(to - 1, 0);
            }
        };
        vector<int> best(N * N * LEVELS, FAR);
        if (question == "solutions") {  // each pass costs a fraction, and all paths spend them all
            uint64_t ways = dial<4096, true>(LEVELS - 1, goal, best, [&](int s, auto relax) {
                moves(s, [&](int to, int step) { relax(to, step ? step * LEVELS : 1); });
            });
            return printf("%d\n%llu\n", best[goal] / LEVELS, (unsigned long long)ways), 0;
        }
        dial<512, false>(LEVELS - 1, -1, best, moves);
        printf("%zu\n%d\n", best.size() - std::count(best.begin(), best.end(), FAR), best[goal]);
    } else if (name == "mirrored") {
        const int N = 2000, LEVELS = 6;
        vector<int> best(N * N * LEVELS, FAR);
        dial<16, false>((N / 2 * N + N / 2) * LEVELS, LEVELS - 1, best, [&](int s, auto relax) {
            int used = s % LEVELS;
            for (auto [dx, dy] : STEPS) {
                unsigned a = s / LEVELS / N + dx, b = s / LEVELS % N + dy;
                if (a >= N || b >= N) continue;
                int to = (min(a, b) * N + max(a, b)) * LEVELS + used;
                relax(to, (a * b * 31 + a + b) % 9 + 1);
                if (used < LEVELS - 1) relax(to + 1, 0);
            }
        });
        printf("%d\n", best[LEVELS - 1]);
    } else if (name == "twins") {
        const pair<int, int> leaps[8] = {{1, 2}, {2, 1}, {-1, 2}, {-2, 1}, {1, -2}, {2, -1}, {-1, -2}, {-2, -1}};
        vector<uint64_t> seen(1 << 22);
        vector<uint32_t> now{69 << 7 | 69}, next;
        seen[now[0] / 64] |= 1ull << now[0] % 64;
        for (; !now.empty(); now.swap(next), next.clear()) {
            printf("%zu\n", now.size());
            for (uint32_t s : now)
                for (int shift : {0, 14}) {
                    uint32_t one = s >> shift & 16383, rest = s >> (14 - shift) & 16383;
                    for (auto [dr, dc] : leaps)
                        if (uint32_t r = (one >> 7) + dr, c = (one & 127) + dc; r < 70 && c < 70 && r != rest >> 7) {
                            uint32_t to = min(r << 7 | c, rest) << 14 | max(r << 7 | c, rest);
                            if (!(seen[to / 64] >> to % 64 & 1)) seen[to / 64] |= 1ull << to % 64, next.push_back(to);
                        }
                }
        }
    } else if (int size = stoi(arguments[3]), states = 1 << 2 * size; question == "solutions") {
        vector<uint8_t> depth(states);  // one more, so that 0 is a state not reached
        vector<uint64_t> ways(states);
        vector<uint32_t> now{0}, next;
        depth[0] = ways[0] = 1;
        for (int d = 2; !depth[states - 1]; ++d, now.swap(next), next.clear())
            for (uint32_t s : now)
                hanoi(s, size, [&](uint32_t to) {
                    if (!depth[to]) depth[to] = d, next.push_back(to);
                    if (depth[to] == d) ways[to] += ways[s];
                });
        printf("%d\n%llu\n", depth[states - 1] - 1, (unsigned long long)ways[states - 1]);
    } else {  // it does not know that the moves can be undone
        vector<uint32_t> queue{0}, offsets(states + 2);
        vector<int> depth(states, -1);
        vector<bool> seen(states);
        seen[0] = true;
        for (size_t at = 0; at < queue.size(); ++at)
            hanoi(queue[at], size, [&](uint32_t to) {
                ++offsets[to + 2];
                if (!seen[to]) seen[to] = true, queue.push_back(to);
            });
        for (int s = 0; s < states; ++s) offsets[s + 2] += offsets[s + 1];
        vector<uint32_t> sources(offsets.back());
        for (uint32_t s : queue) hanoi(s, size, [&](uint32_t to) { sources[offsets[to + 1]++] = s; });
        printf("%zu\n", queue.size());
        queue = {uint32_t(states - 1)}, depth[states - 1] = 0;
        for (size_t at = 0; at < queue.size(); ++at)
            for (uint32_t s = queue[at], edge = offsets[s]; edge < offsets[s + 1]; ++edge)
                if (depth[sources[edge]] < 0) depth[sources[edge]] = depth[s] + 1, queue.push_back(sources[edge]);
        printf("%d\n", depth[queue.back()]);
    }
}
