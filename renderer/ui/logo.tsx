export function Logo({ size }: { size: number }) {
  return (
    <svg className="logo" viewBox="0 0 32 32" style={{ width: size, height: size }} aria-hidden>
      <rect width="32" height="32" rx="7.5" fill="#4b57d6" />
      <path d="M7 7h4v3h3V7h4v3h3V7h4v18h-5.5v-6a3.5 3.5 0 0 0-7 0v6H7z" fill="#fff" />
    </svg>
  );
}
