import { Check, Copy } from 'lucide-react';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Failure } from '../../ui/notice.tsx';

export function CopyableCommand({ command, label }: { command: string; label?: string }) {
  const copy = useAction();
  const copied = copy.report?.ok === true;
  return (
    <>
      <div className="copyable-command">
        <code>{command}</code>
        <Button
          icon={copied ? Check : Copy}
          aria-label={copied ? undefined : label}
          onBlur={copy.dismiss}
          onPress={() => {
            copy.runAndReport(async () => {
              await navigator.clipboard.writeText(command);
              return { ok: true, message: 'Copied' };
            });
          }}
        >
          {copied ? 'Copied' : 'Copy'}
        </Button>
      </div>
      {copy.report?.ok === false && <Failure message={copy.report.message} />}
    </>
  );
}
