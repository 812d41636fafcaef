import { Check, ChevronDown, type LucideIcon } from 'lucide-react';
import { Menu, MenuItem, MenuTrigger, Popover } from 'react-aria-components';
import { Button } from './button.tsx';

interface Props<Value> {
  label: string;
  icon?: LucideIcon;
  options: [value: Value, words: string][];
  /** Makes it a choice that the button shows. Without it, each option is an action. */
  value?: Value;
  isPending?: boolean;
  onPick: (value: Value) => void;
}

export function MenuButton<Value>({ label, icon, options, value, isPending, onPick }: Props<Value>) {
  const at = options.findIndex(([each]) => each === value);
  const chosen = options[at]?.[1];
  return (
    <MenuTrigger>
      <Button icon={icon} isPending={isPending} aria-label={chosen && `${label}: ${chosen}`}>
        {chosen ?? label}
        <ChevronDown className="menu-mark" />
      </Button>
      <Popover className="popover" placement="bottom end" offset={4}>
        <Menu selectionMode={chosen ? 'single' : 'none'} selectedKeys={[at]}>
          {options.map(([each, words], index) => (
            <MenuItem
              key={index}
              id={index}
              className="menu-item"
              textValue={words}
              onAction={() => onPick(each)}
            >
              {words}
              {index === at && <Check />}
            </MenuItem>
          ))}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}
