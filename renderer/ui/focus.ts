/** Refs that move the keyboard focus to an element when it appears. */

// Unlike React Aria's autoFocus, this also scrolls the element into view.
export const takeFocus = (element: HTMLElement | null) => element?.focus();

/** For what replaces the control that was pressed. It never takes the focus away from anything. */
export function takeLostFocus(element: HTMLElement | null): void {
  if (document.activeElement === document.body) element?.focus({ preventScroll: true });
}
