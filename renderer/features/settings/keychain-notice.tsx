import { Notice } from '../../ui/notice.tsx';

export function KeychainNotice({ problem }: { problem: string | null }) {
  if (problem === null) return null;
  return (
    <Notice tone="warning">
      <strong>No keychain is available.</strong> Secrets are kept in memory until Gatehouse quits, and you
      will have to enter them again. They are never written to a file.
      <p className="hint">{problem}</p>
    </Notice>
  );
}
