import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.ObjectName;
import sun.misc.Unsafe;

/**
 * Words.java for 64-bit JVMs that have no biased locking. Each file's first line
 * has the options that it was made with, beyond these:
 *
 * <pre>
 * javac Words.java LaterWords.java
 * java -XX:+UseSerialGC -XX:-UseCompressedOops -Xmn32m -Xint \
 *     -XX:+UnlockExperimentalVMOptions -XX:+UnlockDiagnosticVMOptions LaterWords
 * </pre>
 */
public class LaterWords extends Words {
    /** Returns the VM's value for an option, or "" if it has no such option. */
    static String option(String name) {
        try {
            return ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).getVMOption(name).getValue();
        } catch (IllegalArgumentException e) {
            return "";
        }
    }

    /** Compresses the address of a class's metadata, which follows the compact header of its Class object. */
    static long classPointer(Class<?> c) throws Exception {
        Object report = ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
                "vmMetaspace", new Object[] {null}, new String[] {String[].class.getName()});
        Matcher m = Pattern.compile("Narrow klass base: 0x(\\p{XDigit}+), Narrow klass shift: (\\d+)").matcher((String) report);
        if (!m.find()) throw new AssertionError(report);
        return (word(c, 8) - Long.parseLong(m.group(1), 16)) >> Integer.parseInt(m.group(2));
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        String options = "";
        for (String arg : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            if (arg.matches(".*(LockingMode|Compact|MonitorTable).*")) options += " " + arg;
        }
        System.out.println("# " + System.getProperty("java.vm.name") + " " + System.getProperty("java.runtime.version")
                + ", " + System.getProperty("os.arch") + options);
        boolean lightweight = option("LockingMode").equals("2"), table = option("UseObjectMonitorTable").equals("true");
        String type = option("UseCompactObjectHeaders").equals("true") ? String.format("; class=0x%x", classPointer(Object.class)) : "";
        collectYoung();

        Object fresh = new Object(), hashed = new Object();
        print(word(fresh, 0), "state=unlocked; hash=none yet; age=0; lock=01" + type);
        if (lightweight) {
            synchronized (fresh) {
                print(word(fresh, 0), "state=fast-locked; hash=none yet; age=0; lock=00" + type);
            }
        }
        String hash = String.format("hash=0x%x (%<d)", System.identityHashCode(hashed)) + type;
        print(word(hashed, 0), "state=unlocked; " + hash + "; age=0");
        for (int age = 1; age <= 15; age++) {
            long before = addressOf(hashed);
            collectYoung();
            if (age == 1) print(word(null, before), "state=marked; forwarded to=" + hex(addressOf(hashed)) + "; lock=11 (GC mark)");
            if (age == 1 || age == 6 || age == 15) print(word(hashed, 0), "state=unlocked; " + hash + "; age=" + age);
        }

        long header = word(hashed, 0);
        synchronized (hashed) {
            print(word(hashed, 0), (lightweight ? "state=fast-locked; " + hash + "; age=15" : "state=thin; lock record=" + keeperOf(hashed, header)) + "; lock=00");
            hashed.wait(1);
            print(word(hashed, 0), "state=inflated; " + (table ? hash + "; age=15" : "monitor=" + keeperOf(hashed, header)) + "; lock=10");
        }
    }
}
