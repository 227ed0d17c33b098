// Runs in the page's own world on a browser that is not ours. Pages revoke a blob's URL as soon as they have begun to
// download it, which is before we can have fetched it.
const revoke = URL.revokeObjectURL;
const later = setTimeout;

URL.revokeObjectURL = (url: string): void => {
  later(() => revoke(url), 10_000);
};

export {};
