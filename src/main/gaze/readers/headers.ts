/** The signature of each tracker's table. It identifies both the format and the header row. */
export const HEADER_PATTERNS = {
  dataViewer: /\b(CURRENT_FIX_X|(LEFT|RIGHT|AVERAGE)_GAZE_X)\b/i,
  tobii: /\b(Gaze ?point ?(left ?|right ?)?X|(Mapped)?Fixation ?point ?X)/i,
  tobiiSdk: /\b([LR]GazePos2dx\b|(left|right)[_ .]gaze[_ .]point[_ .]on[_ .]display[_ .]area)/i,
  smi: /^[ "]*Time[ "]*[\t,;][ "]*Type[ "]*[\t,;][ "]*Trial/im,
  smiEvents: /^[ "]*Event Type\b.*Location X/i,
  smiBeGaze: /^(?=.*\bRecordingTime\b).*\bPoint[ _.]of[ _.]Regard[ _.](Left|Right|Binocular)[ _.]X/im,
  gazepoint: /\b[FB]POGX\b/i,
  pupilSurface: /\bon_su?rf\b/i,
};
