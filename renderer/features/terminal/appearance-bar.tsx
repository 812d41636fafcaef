import { useAction } from '../../state/use-action.ts';
import { Choice } from '../../ui/choice.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { changeAppearance, FONT_SIZES, themeName, useAppearance, type Appearance } from './appearance.ts';

const themeLabels: Record<Appearance['theme'], string> = {
  system: 'Follow the system',
  light: 'Light',
  dark: 'Dark',
  paper: 'Paper',
  midnight: 'Midnight',
};

export function AppearanceBar() {
  const { theme, fontSize, screenReader } = useAppearance();
  const action = useAction();
  const set = (part: Partial<Appearance>) => action.run(() => changeAppearance(part));
  return (
    <div className="terminal-bar appearance-bar" role="group" aria-label="Appearance">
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
      <ReportNotice report={action.report} />
    </div>
  );
}
