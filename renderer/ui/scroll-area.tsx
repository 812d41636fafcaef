import { ArrowDown } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode, type RefObject } from 'react';

interface Props {
  label: string;
  className?: string;
  viewportRef?: RefObject<HTMLDivElement | null>;
  /** Stay at the end as the content grows, until the owner scrolls away from it. */
  followEnd?: boolean;
  children: ReactNode;
}

const distanceToEnd = (element: Element) => element.scrollHeight - element.scrollTop - element.clientHeight;

/** A scrolling area that says so when there is more below. A scroll bar alone is easy to miss. */
export function ScrollArea({ label, className = '', viewportRef, followEnd = false, children }: Props) {
  const ownRef = useRef<HTMLDivElement>(null);
  const ref = viewportRef ?? ownRef;
  const [more, setMore] = useState(false);
  const [scrolls, setScrolls] = useState(false);

  useEffect(() => {
    const viewport = ref.current;
    if (!viewport) return;
    let following = followEnd;
    let top = viewport.scrollTop;
    const measure = () => {
      setMore(distanceToEnd(viewport) > 4);
      setScrolls(viewport.scrollHeight > viewport.clientHeight);
    };
    const onScroll = () => {
      if (distanceToEnd(viewport) <= 4) following = followEnd;
      else if (viewport.scrollTop < top) following = false;
      top = viewport.scrollTop;
      measure();
    };
    const observer = new ResizeObserver(() => {
      if (following) viewport.scrollTo({ top: viewport.scrollHeight });
      measure();
    });
    for (const element of [viewport, ...viewport.children]) observer.observe(element);
    viewport.addEventListener('scroll', onScroll);
    return () => {
      observer.disconnect();
      viewport.removeEventListener('scroll', onScroll);
    };
  }, [ref, followEnd]);

  return (
    <div className={`scroller ${className}`}>
      <div
        ref={ref}
        className="scroller-viewport"
        role="group"
        aria-label={label}
        tabIndex={scrolls ? 0 : undefined}
      >
        <div>{children}</div>
      </div>
      {more && (
        <span className="scroller-more">
          <ArrowDown /> More below
        </span>
      )}
    </div>
  );
}
