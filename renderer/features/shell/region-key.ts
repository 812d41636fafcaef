const REGIONS = '.sidebar, .access-bar, main, .waiting';

/** F6 moves the focus to the next area of the window, and Shift+F6 to the one before. It never lands on a control. */
export function installRegionKey(): void {
  window.addEventListener('keydown', (event) => {
    // A program in a terminal may have a use for the key.
    if (event.key !== 'F6' || event.defaultPrevented) return;
    event.preventDefault();
    const regions = [...document.querySelectorAll<HTMLElement>(REGIONS)];
    if (event.shiftKey) regions.reverse();
    const at = regions.findIndex((region) => region.contains(document.activeElement));
    const next = regions[(at + 1) % regions.length];
    if (!next) return;
    // Only for now: an area that stayed focusable would also take the focus at each click on its text.
    next.tabIndex = -1;
    next.addEventListener('blur', () => next.removeAttribute('tabindex'), { once: true });
    next.focus();
  });
}
