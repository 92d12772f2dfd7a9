import { TextInput, type TextInputProps } from '@mantine/core';
import { skipToken, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { queries, type NumberRule } from '../api.ts';
import { describeInvalidNumber, isIncompleteNumber, parseTypedNumber } from './parse-number.ts';

interface Props extends Omit<TextInputProps, 'value' | 'onChange'> {
  value: number | undefined;
  /**
   * It is called with undefined if the field is empty, and with NaN if the text is not a number. The form keeps NaN,
   * which the core rejects, so that nothing runs with the field's previous value. A form that requires a number
   * also stores NaN for undefined.
   */
  onChange: (value: number | undefined) => void;
  /** Names the core's schema for the value. Without it, any number is valid. */
  rule?: NumberRule;
}

export function NumberField({ value, onChange, rule, ...inputProps }: Props): ReactNode {
  const [typedText, setTypedText] = useState('');
  const [isEditing, setIsEditing] = useState(false);
  const isInvalid = Number.isNaN(value);
  const input = rule && value !== undefined && !isInvalid ? { rule, value } : skipToken;
  const { data: rangeError } = useQuery(queries.checkNumber.queryOptions({ input }));
  const isIncomplete = isEditing && isIncompleteNumber(typedText);
  const parseError = isInvalid && !isIncomplete && describeInvalidNumber(typedText);
  return (
    <TextInput
      inputMode="decimal"
      spellCheck={false}
      {...inputProps}
      // After the field loses focus, it shows the parsed number.
      value={isEditing || isInvalid ? typedText : String(value ?? '')}
      error={parseError || rangeError}
      onChange={({ target }) => {
        setTypedText(target.value);
        setIsEditing(true);
        onChange(parseTypedNumber(target.value));
      }}
      onBlur={() => setIsEditing(false)}
    />
  );
}
