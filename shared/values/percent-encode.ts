export function percentEncode(text: string): string {
  // Half an emoji, which a cut-off text can end in, would make the encoder throw.
  return encodeURIComponent(text.replace(/\p{Surrogate}/gu, "\uFFFD"));
}
