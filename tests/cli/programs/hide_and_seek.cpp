// Right for Baekjoon 1697.
#include <cstdio>
#include <queue>

const int CELLS = 100001;
int seconds[100001];

int main() {
  int n, k;
  if (scanf("%d %d", &n, &k) != 2) return 2;
  for (int& cell : seconds) cell = -1;
  std::queue<int> queue;
  seconds[n] = 0;
  for (queue.push(n); !queue.empty() && queue.front() != k; queue.pop()) {
    const int x = queue.front();
    for (int y : {x - 1, x + 1, 2 * x}) {
      if (y < 0 || y >= CELLS || seconds[y] != -1) continue;
      seconds[y] = seconds[x] + 1;
      queue.push(y);
    }
  }
  printf("%d\n", seconds[k]);
}
