// The native menus' commands. A component registers a handler for as long as it can execute the command.
import { useEffect, useEffectEvent } from 'react';
import type { CommandName } from '../../shared/ipc.ts';
import { bridge } from '../api.ts';
import { commitFocusedField, findFocusedField } from './edits.ts';
import { runWithErrorNotice } from './notices.ts';
import { loadRecentProjects } from './recent-projects.ts';
import { PANEL_NAMES } from './workspace.ts';

type CommandHandler = (argument?: string) => unknown;

/** If a command has several handlers, the most recently registered one is used. */
const registrations = new Set<{ name: CommandName; handleCommand: CommandHandler }>();
let lastMenuJson = '';

export function updateNativeMenu(): void {
  const state = {
    available: [...registrations].map(({ name }) => name).sort(),
    recent: loadRecentProjects(),
    panels: [...PANEL_NAMES],
  };
  if (JSON.stringify(state) !== lastMenuJson) bridge.setMenu(state);
  lastMenuJson = JSON.stringify(state);
}

export function dispatchCommand(name: CommandName, argument?: string): void {
  runWithErrorNotice(
    async () =>
      await [...registrations].findLast((registration) => registration.name === name)?.handleCommand(argument),
  );
}

bridge.onCommand((name, argument) => {
  const isHistoryCommand = name === 'undo' || name === 'redo';
  if (isHistoryCommand && findFocusedField()) {
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- Nothing else in a page undoes a field's typing.
    document.execCommand(name);
    return;
  }
  commitFocusedField();
  dispatchCommand(name, argument);
});

export function useCommand(name: CommandName, handler: CommandHandler, isAvailable = true): void {
  const handleCommand = useEffectEvent(handler);
  useEffect(() => {
    if (!isAvailable) return undefined;
    const registration = { name, handleCommand: (argument?: string) => handleCommand(argument) };
    registrations.add(registration);
    queueMicrotask(updateNativeMenu);
    return () => {
      registrations.delete(registration);
      queueMicrotask(updateNativeMenu);
    };
  }, [name, isAvailable]);
}

/** Registers a command handler where a hook cannot be called. */
export function Command({
  name,
  action,
  isAvailable,
}: {
  name: CommandName;
  action: CommandHandler;
  isAvailable?: boolean;
}): null {
  useCommand(name, action, isAvailable);
  return null;
}
