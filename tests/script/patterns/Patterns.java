// Writes random patterns and texts, with what Java 17 makes of them, for test_patterns.sh:
//
//     java Patterns.java SEED COUNT > cases.tsv
//
// A line has the pattern, the text and the outcome. Control characters are written as pictures.
import java.io.PrintStream;
import java.util.*;
import java.util.regex.*;

public class Patterns {
    static Random random;
    static int groups;

    static String pick(String choices) {
        String[] all = choices.split("  ");
        return all[random.nextInt(all.length)];
    }

    static String character() {
        return pick("a  a  a  b  b  c  A  B  k  1  _  -  ,  é  É  ß  σ  日  ]  }  &  #  \\.  \\-  \\n  \\r  \\t  \\x41"
            + "  \\x{e9}  \\u00c9  \\0141  \\cJ  \\Qa.\\E  \\Q]\\E  \\   \\u2028");
    }

    static String named() {
        return pick("\\d  \\D  \\w  \\w  \\W  \\s  \\S  \\h  \\H  \\v  \\V  \\pL  \\p{Lu}  \\P{Ll}  \\p{Alpha}  \\P{Alnum}"
            + "  \\p{Punct}  \\p{Upper}  \\p{Graph}  \\P{Print}  \\p{IsAlphabetic}  \\p{IsLatin}  \\P{IsHan}"
            + "  \\p{InGreek}  \\p{javaLowerCase}  \\p{javaWhitespace}  \\p{gc=Nd}  \\p{IsPunctuation}  \\p{M}");
    }

    static String set(int depth) {
        StringBuilder out = new StringBuilder(pick("[  [  [^"));
        for (int n = 1 + random.nextInt(3); n > 0; n--) {
            int kind = random.nextInt(depth > 0 ? 9 : 8);
            out.append(kind < 3 ? character() : kind < 5 ? named()
                : kind < 7 ? pick("a-c  A-Z  0-9  à-ÿ  +-a  \\x00-\\x7f  α-ω") : kind < 8 ? pick("-  ^  .  $")
                : set(depth - 1));
        }
        return out + (depth > 0 && random.nextInt(6) == 0 ? "&&" + (random.nextBoolean() ? set(depth - 1) : named()) : "") + "]";
    }

    static String flags() {
        return pick("i  i  iu  m  s  d  md  x  U  iU  -i");
    }

    // Java leaves a group set after it has backtracked out of a look-around, an atomic group or
    // some repeats. So only groups outside all of those capture.
    static String item(int depth, boolean captures, boolean bounded) {
        String count = random.nextInt(3) > 0 ? ""
            : pick(bounded ? "?  {2}  {1,3}  {0,2}" : "?  *  +  +  {2}  {1,3}  {0,2}  {2,}")
                + pick("?  +  .  .  .  .").replace(".", "");
        int kind = random.nextInt(depth > 0 ? 24 : 16);
        if (kind < 7) return character() + count;
        if (kind < 9) return named() + count;
        if (kind < 11) return set(2) + count;
        if (kind < 12) return "." + count;
        if (kind < 14) return pick("^  $  \\b  \\b  \\B  \\A  \\z  \\Z  \\G  \\R");
        if (kind < 15) return groups > 0 && !bounded ? "\\1" : "(?" + flags() + ")";
        if (kind < 16) return random.nextInt(4) > 0 ? " " : pick("(  )  [  {  *  \\y  {1}  \\x  (?");
        if (kind < 19 && captures && !count.endsWith("+"))
            return (++groups == 1 ? "(?<first>" : "(") + pattern(depth - 1, count.isEmpty(), bounded) + ")" + count;
        if (kind < 21) return pick("(?:  (?:  (?>  (?" + flags() + ":") + pattern(depth - 1, false, bounded) + ")" + count;
        if (kind < 22) return pick("(?=  (?!") + pattern(depth - 1, false, bounded) + ")";
        return pick("(?<=  (?<!") + pattern(depth - 1, false, true) + ")";
    }

    static String pattern(int depth, boolean captures, boolean bounded) {
        StringBuilder out = new StringBuilder();
        for (int n = random.nextInt(12) == 0 ? 0 : 1 + random.nextInt(2 + depth / 2); n > 0; n--)
            out.append(item(depth, captures, bounded));
        return random.nextInt(4) > 0 ? out.toString() : out + "|" + pattern(depth, captures, bounded);
    }

    static String text() {
        String ascii = "aaaabbbcABk1_-,. \n\r\t", all = ascii + "éÉßσΣς日٣\u0301\u0085\u2028\u00a0\u212a";
        String letters = random.nextBoolean() ? ascii : all;
        StringBuilder out = new StringBuilder();
        for (int n = random.nextInt(12); n > 0; n--)
            out.append(random.nextInt(20) == 0 ? "\r\n" : letters.charAt(random.nextInt(letters.length())));
        return out.toString();
    }

    static String outcome(String source, String text) {
        Pattern pattern;
        try {
            pattern = Pattern.compile(source);
        } catch (PatternSyntaxException e) {
            return "invalid";
        }
        StringBuilder out = new StringBuilder();
        Matcher found = pattern.matcher(text);
        while (found.find()) {
            for (int i = 0; i <= found.groupCount(); i++)
                out.append(found.start(i) + ":" + found.end(i) + " ");
        }
        return out + "" + text.matches(source) + " " + (found.reset().lookingAt() ? found.end() : -1) + " "
            + found.replaceAll(found.groupCount() > 0 ? "<$1>" : "<\\$>") + " " + String.join("/", text.split(source));
    }

    static String shown(String text) {
        return text.replace('\n', '␊').replace('\r', '␍').replace('\t', '␉');
    }

    public static void main(String[] args) throws Exception {
        random = new Random(Long.parseLong(args[0]));
        PrintStream out = new PrintStream(System.out, false, "UTF-8");
        for (int n = Integer.parseInt(args[1]); n > 0; n--) {
            groups = 0;
            String source = (random.nextInt(3) == 0 ? "(?" + flags() + ")" : "") + pattern(2, true, false);
            String text = text();
            out.print(source + "\t" + shown(text) + "\t" + shown(outcome(source, text)) + "\n");
        }
        out.flush();
    }
}
