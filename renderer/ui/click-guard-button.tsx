import type { LucideIcon } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { Button } from './button.tsx';

const STILL_MS = 500;
const POLL_MS = 50;

function positionOf(element: HTMLElement | null, scrolls: boolean): string | null {
  if (!element || document.hidden) return null;
  if (scrolls) return `${element.offsetLeft},${element.offsetTop}`;
  const { x, y } = element.getBoundingClientRect();
  return `${Math.round(x)},${Math.round(y)}`;
}

interface Props {
  variant?: 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  isDisabled?: boolean;
  isPending?: boolean;
  /** The owner scrolls to reach it, by Tab too, so that does not count as a move. */
  scrolls?: boolean;
  /** Names what the answer is about. When it changes, the button starts off again, as after a move. */
  subject?: number;
  onPress: () => void;
  children: string;
}

/**
 * A button for an answer that matters, yes or no. It is off until it has stood still, so it cannot catch a click
 * that was meant for what stood there before.
 */
export function ClickGuardButton(props: Props) {
  const { scrolls = false, isDisabled = false, isPending = false, subject, onPress, ...rest } = props;
  const ref = useRef<HTMLButtonElement>(null);
  const [stillAt, setStillAt] = useState<string | null>(null);
  const [hasFocus, setHasFocus] = useState(false);
  const [armedFor, setArmedFor] = useState(subject);

  // No observer reports a move, so the position is polled.
  useEffect(() => {
    let position: string | null = null;
    let since = 0;
    const timer = setInterval(() => {
      const now = positionOf(ref.current, scrolls);
      if (now !== position) [position, since] = [now, performance.now()];
      setArmedFor(subject);
      setStillAt(performance.now() - since >= STILL_MS ? position : null);
    }, POLL_MS);
    // A run of quick clicks is one gesture, however long it lasts.
    const prolong = () => {
      if (performance.now() - since < STILL_MS) since = performance.now();
    };
    const button = ref.current;
    button?.addEventListener('pointerdown', prolong);
    return () => {
      clearInterval(timer);
      button?.removeEventListener('pointerdown', prolong);
    };
  }, [scrolls, subject]);

  const isOff = isDisabled || stillAt === null || armedFor !== subject;
  return (
    <Button
      {...rest}
      ref={ref}
      // Disabling it would drop the keyboard's focus.
      isDisabled={isOff && !hasFocus}
      isPending={isPending || (isOff && hasFocus)}
      onFocusChange={setHasFocus}
      onPress={() => {
        if (positionOf(ref.current, scrolls) === stillAt) onPress();
      }}
    />
  );
}
