import { Search } from 'lucide-react';

interface Props {
  label: string;
  placeholder: string;
  value: string;
  onChange: (value: string) => void;
}

export function SearchBox({ label, onChange, ...input }: Props) {
  return (
    <div className="search-box">
      <Search />
      <input
        {...input}
        type="search"
        className="input"
        aria-label={label}
        maxLength={1000}
        onChange={({ target }) => onChange(target.value)}
      />
    </div>
  );
}
