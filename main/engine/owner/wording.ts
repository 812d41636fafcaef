/** A refusal ends in advice for the assistant to pass on, which reads oddly to the owner. */
export const forOwner = (message: string) =>
  message.split(/ (?:Only the owner|The owner can|Gatehouse will not try again) /)[0] ?? message;
