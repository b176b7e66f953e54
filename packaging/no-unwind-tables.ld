/* A program that aborts on a panic, and has no symbols for a backtrace, never reads these 1.4 MiB. */
SECTIONS { /DISCARD/ : { *(.eh_frame) } } INSERT AFTER .text;
