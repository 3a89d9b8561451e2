/* REXX: runs one program of asnutil in Python, for the PROC ASNUTIL.

   The argument is the program's name, then its PARM. PARM, SYSIN, the
   ASNUTIL_ settings and the report cross as hexadecimal digits, so no
   shell sees them, and Python alone applies the site's code page.
   This source has only characters that all code pages agree on.     */
signal on syntax name trapped
signal on novalue name trapped
signal on halt name trapped
parse arg request
report.0 = 0

call read_settings
if records('DISKR', 'SYSIN', 'sysin.') <> 0 then
  call fail 'it could not read SYSIN'
in.0 = 0
call send request
do i = 1 to sysin.0
  call send sysin.i
end
call set 'ASNUTIL_RECORDS', sysin.0 + 1
drop sysin.
job = job_name()
if job <> '' then call set 'ASNUTIL_JOB', job
do i = 1 to env.0
  parse value env.i with name '=' value
  if abbrev(name, 'ASNUTIL_') then env.i = name'='c2x(value)
end

out.0 = 0
err.0 = 0
status = bpxwunix('exec python3 -P -m asnutil.launcher',,
                  'in.', 'out.', 'err.', 'env.')

/* Python's last line repeats its code, which a crash cannot do. */
ended = ''
do i = 1 to out.0
  parse value out.i with kind text
  select
    when kind == 'MORE' & text = '' then nop /* are we still here? */
    when kind == 'LINE' & datatype(text, 'X') then call put x2c(text)
    when kind == 'MORE' & datatype(text, 'X') then do
      n = report.0
      report.n = insert(report.n, x2c(text))
    end
    when kind == 'CODE' then ended = text
    otherwise call put_long out.i
  end
end
do i = 1 to err.0
  call put_long err.i
end
if wordpos(status, '0 4 8 12 16') > 0 & ended = status then
  call finish status
if status = 127 then call fail 'python3 is not on the PATH of ASNENV'
call fail 'Python did not end in order; its status is' status

/* A line is NAME=value, a comment after *, or more value after +. */
read_settings:
  if records('DISKR', 'ASNENV', 'card.') <> 0 then
    call fail 'it could not read ASNENV'
  env.0 = 0
  last = 0
  do i = 1 to card.0
    line = card.i
    if length(line) = 80 & substr(line, 72, 1) == ' ' then
      if verify(right(line, 8), '0123456789') = 0 then
        line = left(line, 72)
    line = strip(line)
    parse var line name '=' value
    select
      when pos(left(line, 1), '* ') > 0 then last = 0
      when left(line, 1) == '+' & last > 0 then
        env.last = insert(env.last, substr(line, 2))
      when pos('=', line) > 1 & datatype(translate(name,'A','_'),'A')
        then call set name, value
      otherwise call fail 'line' i 'of ASNENV is not NAME=value'
    end
  end
  return

/* For the log, from the task's TIOT. The job runs without it too. */
job_name: procedure
  signal on syntax name no_name
  parse source system .
  if system <> 'TSO' then return ''
  tcb = c2d(storage('21C', 4))
  tiot = c2d(storage(d2x(tcb + 12), 4))
  return strip(storage(d2x(tiot), 8))
no_name:
  return ''

/* The last value of a name counts. */
set: procedure expose env. last
  do n = 1 to env.0 while pos(arg(1)'=', env.n) <> 1
  end
  env.n = arg(1)'='arg(2)
  env.0 = max(n, env.0)
  last = n
  return

/* In pieces, as bpxwunix limits a line. A period ends the record. */
send: procedure expose in.
  parse arg rest
  do n = in.0 + 1 until rest == ''
    parse var rest piece 501 rest
    in.n = insert(c2x(piece), copies('.', rest == ''))
  end
  in.0 = n
  return

put: procedure expose report.
  n = report.0 + 1
  report.n = left(arg(1), max(1, length(arg(1))))
  report.0 = n
  return

put_long: procedure expose report.
  call put strip(left(arg(1), 132), 'T')
  do at = 133 to length(arg(1)) by 124
    call put '       +'strip(substr(arg(1), at, 124), 'T')
  end
  return

trapped:
  say 'ASNU109E The launcher failed:' condition('C') 'in line' sigl'.'
  exit 16

fail:
  call put_long 'ASNU109E The launcher failed:' arg(1)'.'
  call finish 16

/* If SYSPRINT cannot take the report, ASNPRINT or SYSTSPRT gets it. */
finish:
  if records('DISKW', 'SYSPRINT', 'report.') = 0 then exit arg(1)
  say 'SYSPRINT could not take the whole report.'
  if records('DISKW', 'ASNPRINT', 'report.') = 0 then
    say 'It is in ASNPRINT.'
  else do i = 1 to report.0
    say report.i
  end
  exit arg(1)

records:
  count = '*'
  if arg(1) == 'DISKW' then count = report.0
  'EXECIO' count arg(1) arg(2) '(STEM' arg(3) 'FINIS'
  return rc
