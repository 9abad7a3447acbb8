/** glibc's malloc takes memory in a few large pages, which spares a short-lived Node.js a fifth of its page faults. */
export const GLIBC_TUNABLES = ['hugetlb=1', 'arena_max=1', 'top_pad=4194304', 'mmap_threshold=33554432']
  .map((setting) => `glibc.malloc.${setting}`)
  .join(':');
