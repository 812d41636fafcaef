import { reveal } from './invisible.ts';

/** Text from a server or an assistant, with each invisible character shown by its name. */
export function SafeText({ text }: { text: string }) {
  return reveal(text).map((piece, index) =>
    piece.invisible ? (
      <mark key={index} className="invisible-character">
        {piece.text}
      </mark>
    ) : (
      piece.text
    ),
  );
}

export const asCode = (text: string | null) =>
  text ? (
    <code>
      <SafeText text={text} />
    </code>
  ) : null;
