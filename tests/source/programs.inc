/* Each program sets r from tx. It is both compiled into the test and read as a description. */
PROGRAM(precedence, r = (1 + 2 * tx - 7 / 2) % 5 + ((tx << 2) ^ (tx >> 1)) + (~tx & 12) - !tx;)
PROGRAM(signed_division, r = (tx - 13) / 4 * 100 + (tx - 13) % 4 + ((tx - 16) >> 2);)
PROGRAM(unsigned_wrap, unsigned u = (unsigned)tx - 5U; r = u / 7U + (u > 9U) + (u >> 28);)
PROGRAM(narrow_types, signed char c = (signed char)(tx * 9); unsigned short s = (unsigned short)-tx;
        c += 100; r = c * 100000 + s + (_Bool)(tx & 6);)
PROGRAM(wide_types, long long w = 1LL << 36; w += tx * 3000000000LL;
        r = w % 1000003 + (int)(w >> 20) + (long)(sizeof w + sizeof(short[3]));)
PROGRAM(literals, r = 0x1F + 017 + 'a' + '\n' + '\x41' + (0xffffffff + 1 == 0) + 4294967296 / (tx + 1);)
PROGRAM(compound, int x = tx + 1; x *= 7; x -= 3; x <<= x > 9; x /= 2; x %= 50; x |= 64; x ^= 5;
        x &= 127; x >>= 1; r = x;)
PROGRAM(increments, int a = tx; int b = a++; int c = ++a; int d = a--; r = b + 10 * c + 100 * d + --a;)
PROGRAM(copies_are_steady, int a = tx; int b = a; a = 99; r = a + b;)
PROGRAM(short_circuit, int n = 0; int d = tx % 3; if (d && 12 / d > 6) n = 1;
        if (tx > 20 || ++n > 1) n += 10; r = n + (d ? 60 / d : -1);)
PROGRAM(choice_effects, int a = 0; int b = 0; r = tx & 1 ? a++ : tx & 2 ? (b += 5) : 7L; r += 10 * a + 100 * b;)
PROGRAM(else_if, if (tx < 3) r = 1; else if (tx < 9) r = 2; else if (0) r = 3; else if (tx % 2) r = 4;
        else r = 5;)
PROGRAM(loops, for (int i = 0; i < tx; i++) { if (i % 3 == 0) continue; if (i > 20) break;
        for (int k = i; k; k /= 2) r += k; })
PROGRAM(do_while, int n = tx; do { n -= 4; if (n == 6) continue; r++; } while (n > 0);
        do r += 100; while (0); while (1) if (++r % 7 == 0) break;)
PROGRAM(switches, for (int i = 0; i < 3; i++) { switch ((tx + i) % 7) { case 0: r += 1; break;
        default: r += 10; __attribute__((fallthrough)); case 2: case 3: r += 100; if (tx > 9) break;
        __attribute__((fallthrough)); case 4: { r += 1000; continue; } case 5: break; } r *= 2; })
PROGRAM(private_arrays, int a[4] = {5, tx}; int b[2][3] = {{1, 2, 3}, {4}}; for (int i = 2; i < 4; i++)
        a[i] = a[i - 1] + a[i - 2]; b[tx % 2][tx % 3] += 50; r = a[tx % 4] * 1000 + b[1][0] + b[0][2];)
PROGRAM(tables, static const short t[] = {3, -1, 4, 1, -5, 9, 2, 6}; r = t[tx % 8] + (long)(sizeof t);)
PROGRAM(strings, const unsigned char t[] = "a\x80\101\0z" "\n"; char u[8] = {"hi"}; char v[][3] = {"ab", "c", "d"};
        r = t[tx % 7] + 1000 * u[tx % 8] + 1000000L * (v[0][1] + v[1][1] + v[2][0]) + (long)(sizeof t + 10 * sizeof v);)
PROGRAM(own_type, char x = 1; r = x; { long x = (long)sizeof x; __signed__ char y = (char)tx; r += x * 100 + y; })
PROGRAM(pointers, int a[6] = {0}; int x = 1; int *q = a + 1; int *y = &x; *q++ = tx; q[1] = 7; *y += 2;
        r = a[1] + a[3] * 100 + (q - a) * 1000 + x * 10000;)
PROGRAM(structs, struct in { char c; double d; }; struct out { short s; struct in i[2]; int n; };
        struct out o = {1, {{2, 0}, {3, 0}}, tx}; struct out k = o; k.n += o.i[1].c; o.n = 0;
        r = k.n + (long)sizeof o * 100 + ((char *)&o.n - (char *)&o) * 100000;)
PROGRAM(unions, union { int i; unsigned u; } v; v.i = -tx; r = v.u >> 20;)
PROGRAM(enums, enum { A = 3, B, C = B * 5 }; typedef unsigned char byte; r = (byte)(tx * C) + A;)
PROGRAM(reals, float scale = 0.3F; r = (int)((float)tx * scale) + (int)(tx / 2.5) * 100 + (tx < 7.5) +
        (int)(-2.5 + 0.25);)
PROGRAM(comma, int i = 0; int k = 0; for (i = 0, k = tx; i < k; i++, k--) r += k - i;)
