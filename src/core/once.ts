/** Puts off `create` until its value is first needed, and keeps the value. */
export function once<T>(create: () => T): () => T {
  let kept: { value: T } | undefined;
  return () => (kept ??= { value: create() }).value;
}
