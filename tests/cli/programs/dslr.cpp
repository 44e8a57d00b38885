// Right for Baekjoon 9019.
#include <cstdio>
#include <cstring>
#include <queue>
#include <string>

std::queue<std::pair<int, std::string>> queue;
bool seen[10000];

int main() {
  int cases, a, b;
  if (scanf("%d", &cases) != 1) return 2;
  while (cases-- && scanf("%d %d", &a, &b) == 2) {
    queue = {};
    memset(seen, 0, sizeof seen);
    seen[a] = true;
    for (queue.push({a, ""}); queue.front().first != b; queue.pop()) {
      const int n = queue.front().first;
      const int next[] = {(n + 9999) % 10000, n % 10 * 1000 + n / 10, 2 * n % 10000,
                          n % 1000 * 10 + n / 1000};
      for (int move = 0; move < 4; move++) {
        if (seen[next[move]]) continue;
        seen[next[move]] = true;
        queue.push({next[move], queue.front().second + "SRDL"[move]});
      }
    }
    puts(queue.front().second.c_str());
  }
}
