import { useAction } from '../../state/use-action.ts';
import { Choice } from '../../ui/choice.tsx';
import { Outcome } from '../../ui/notice.tsx';
import { changeLook, FONT_SIZES, themeName, useAppearance, type Look } from './look.ts';

const themeLabels: Record<Look['theme'], string> = {
  system: 'Follow the system',
  light: 'Light',
  dark: 'Dark',
  paper: 'Paper',
  midnight: 'Midnight',
};

export function LookBar() {
  const { theme, fontSize, screenReader } = useAppearance();
  const action = useAction();
  const set = (part: Partial<Look>) => action.run(() => changeLook(part));
  return (
    <div className="terminal-bar look-bar" role="group" aria-label="Appearance">
      <label className="row">
        Theme
        <select
          className="input"
          value={theme}
          onChange={({ target }) => set({ theme: themeName.parse(target.value) })}
        >
          {themeName.options.map((name) => (
            <option key={name} value={name}>
              {themeLabels[name]}
            </option>
          ))}
        </select>
      </label>
      <label className="row">
        Font size
        <select
          className="input"
          value={fontSize}
          onChange={({ target }) => set({ fontSize: Number(target.value) })}
        >
          {FONT_SIZES.map((size) => (
            <option key={size}>{size}</option>
          ))}
        </select>
      </label>
      <Choice
        kind="checkbox"
        label="Screen reader support"
        checked={screenReader}
        onChange={(on) => set({ screenReader: on })}
      />
      <Outcome report={action.report} />
    </div>
  );
}
