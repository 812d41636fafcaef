/**
 * A secret that is known by what stands before it. The lead stays readable, so an unfinished line can
 * be shown up to its end. Every repeat is bounded or consumes what it matched, which keeps time linear.
 */
export interface Shape {
  kind: string;
  /** One of these is in every lead. Looking for them is much quicker than running the lead. */
  cues: string[];
  lead: RegExp;
  value: RegExp;
  /** The value, or what decides about it, may reach past a space. */
  spaced?: true;
  accepts?: (lead: string, value: string) => boolean;
}
