import { useLocalStorage } from '@mantine/hooks';

/** State that is saved in localStorage under `key`, so that it survives a restart. */
export function usePersistentState<Value>(key: string, defaultValue: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useLocalStorage({ key, defaultValue, getInitialValueInEffect: false });
  return [value, setValue];
}
