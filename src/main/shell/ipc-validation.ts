// Accepts IPC messages only from a top-level frame of the app's origin, in any window.
import { ipcMain, type IpcMainEvent, type IpcMainInvokeEvent } from 'electron';
import { ORIGIN } from './protocol.ts';

const isTrustedSender = ({ senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean =>
  senderFrame?.origin === ORIGIN && senderFrame.parent === null;

/** A wrapper of `ipcMain` that validates the sender. No other module may use `ipcMain`. */
export const validatedIpc = {
  on(channel: string, listener: (event: IpcMainEvent, ...args: never[]) => void): void {
    ipcMain.on(channel, (event, ...args) => {
      if (isTrustedSender(event)) listener(event, ...(args as never[]));
    });
  },

  handle(channel: string, listener: (event: IpcMainInvokeEvent, ...args: never[]) => unknown): void {
    ipcMain.handle(channel, (event, ...args) => {
      if (!isTrustedSender(event)) throw new Error('Only Likeness’s own page may ask this.');
      return listener(event, ...(args as never[]));
    });
  },
};
