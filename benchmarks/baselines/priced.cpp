// Plain contest code for five spaces with costs: an array of costs, and a ring of buckets.
//   ./priced ferry|courier|sled|hiker|abacus      prints the least cost
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>
using namespace std;

// A move may raise the cost plus the estimate by less than 128.
template <class Goal, class Estimate, class Moves>
int cheapest(int start, int size, Goal is_goal, Estimate estimate, Moves moves) {
    vector<int> best(size, 1 << 30), buckets[128];
    best[start] = 0, buckets[estimate(start) % 128].push_back(start);
    for (int f = estimate(start);; buckets[f++ % 128].clear())
        for (size_t i = 0; i < buckets[f % 128].size(); ++i) {
            int s = buckets[f % 128][i], cost = best[s];
            if (cost + estimate(s) != f) continue;
            if (is_goal(s)) return printf("%d\n", cost), 0;
            moves(s, [&](int to, int price) {
                if (cost + price < best[to]) best[to] = cost + price, buckets[(best[to] + estimate(to)) % 128].push_back(to);
            });
        }
}

int main(int, char **arguments) {
    string name = arguments[1];
    auto none = [](int) { return 0; };
    const int dx[4] = {1, -1, 0, 0}, dy[4] = {0, 0, 1, -1};
    if (name == "ferry") {
        const int N = 1000;
        return cheapest(N / 2 * N * 12, N * N * 12, [](int s) { return s / 12 == N - 1; }, none, [&](int s, auto go) {
            int x = s / 12 / N, y = s / 12 % N, later = (s % 12 + 1) % 12;
            go(s / 12 * 12 + later, 2);
            for (int d = 0; d < 4; ++d) {
                unsigned a = x + dx[d], b = y + dy[d];
                int depth = (a * a + 3 * b * b + a * b) % 17 + abs(later - 6);
                if (a < N && b < N && depth > 3) go((a * N + b) * 12 + later, 30 - depth);
            }
        });
    }
    if (name == "courier") {
        const int N = 250;
        vector<int> parcel(N * N);
        for (int i = 0; i < 8; ++i) parcel[(37 * i + 11) % N * N + (91 * i * i + 5) % N] = 1 << i;
        return cheapest(0, N * N * 256, [](int s) { return s == 255 * N * N; }, none, [&](int s, auto go) {
            int bag = s / (N * N), x = s / N % N, y = s % N;
            for (int d = 0; d < 4; ++d) {
                unsigned a = x + dx[d], b = y + dy[d];
                if (a < N && b < N) go(((bag | parcel[a * N + b]) * N + a) * N + b, 3 + __builtin_popcount(bag) + (a * 7 + b * b) % 5);
            }
        });
    }
    if (name == "sled") {
        const int N = 400;
        return cheapest(40, N * N * 81, [](int s) { return s == (N * N - 1) * 81 + 40; }, none, [&](int s, auto go) {
            int x = s / 81 / N, y = s / 81 % N, vx = s / 9 % 9 - 4, vy = s % 9 - 4;
            for (int ax = -1; ax <= 1; ++ax)
                for (int ay = -1; ay <= 1; ++ay) {
                    int wx = vx + ax, wy = vy + ay;
                    unsigned a = x + wx, b = y + wy;
                    if (abs(wx) <= 4 && abs(wy) <= 4 && a < N && b < N)
                        go((a * N + b) * 81 + (wx + 4) * 9 + wy + 4, 5 + 3 * (abs(ax) + abs(ay)) + (a * b + a) % 11);
                }
        });
    }
    if (name == "hiker") {
        const int N = 1500;
        auto height = [](unsigned r, unsigned c) { return int((r * r / 7 + c * c / 11 + r * c / 13) % 40); };
        auto left = [](int s) { return 10 * (N - 1 - min(s / 6 / N, s / 6 % N)); };
        return cheapest(5, N * N * 6, [](int s) { return s / 6 == N * N - 1; }, left, [&](int s, auto go) {
            int r = s / 6 / N, c = s / 6 % N, water = s % 6, here = height(r, c);
            for (int dr = -1; dr <= 1; ++dr)
                for (int dc = -1; dc <= 1; ++dc) {
                    unsigned a = r + dr, b = c + dc;
                    if (!(dr || dc) || a >= N || b >= N) continue;
                    int there = height(a, b);
                    go((a * N + b) * 6 + (there ? max(0, water - 1) : 5), (dr && dc ? 14 : 10) + max(0, there - here) + (water ? 0 : 9));
                }
        });
    }
    const int LIMIT = 20000000;
    return cheapest(1, LIMIT, [](int s) { return s == 19999871; }, none, [&](int n, auto go) {
        if (n + 1 < LIMIT) go(n + 1, 4);
        if (n > 1) go(n - 1, 5);
        if (2 * n < LIMIT) go(2 * n, 7);
        if (3 * n + 1 < LIMIT) go(3 * n + 1, 11);
    });
}
