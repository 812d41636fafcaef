import { Upload } from 'lucide-react';
import { useState, type DragEvent, type ReactNode } from 'react';
import { SafeText } from '../../../ui/safe-text.tsx';

interface Props {
  folder: string;
  /** With paths on this computer. */
  onDrop: (paths: string[]) => void;
  children: ReactNode;
}

export function DropZone({ folder, onDrop, children }: Props) {
  const [isOver, setOver] = useState(false);
  function accept(event: DragEvent) {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = 'copy';
    setOver(true);
  }
  return (
    <div
      className="path-view"
      onDragEnter={accept}
      onDragOver={accept}
      onDragLeave={({ currentTarget, relatedTarget }) =>
        setOver(isOver && relatedTarget instanceof Node && currentTarget.contains(relatedTarget))
      }
      onDrop={(event) => {
        setOver(false);
        if (event.dataTransfer.files.length === 0) return;
        event.preventDefault();
        onDrop([...event.dataTransfer.files].map((file) => window.gatehouse.pathOf(file)));
      }}
    >
      {children}
      {isOver && (
        <div className="drop-cover empty">
          <Upload />
          <strong>
            Upload to <SafeText text={folder} />
          </strong>
        </div>
      )}
    </div>
  );
}
