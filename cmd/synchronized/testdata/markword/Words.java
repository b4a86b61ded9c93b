import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/**
 * Prints real mark words, each with what is known about it from elsewhere than
 * its bits. The .txt files beside this one are its output:
 *
 * <pre>
 * javac Words.java
 * java -XX:+UseBiasedLocking -XX:BiasedLockingStartupDelay=0 -XX:+UseSerialGC \
 *     -XX:+IgnoreUnrecognizedVMOptions -XX:-UseCompressedOops -Xmn32m -Xint Words
 * </pre>
 */
public class Words {
    static Unsafe unsafe;
    static Object garbage;

    static class Rebiased {}

    static long word(Object o, long offset) {
        return unsafe.addressSize() == 8 ? unsafe.getLong(o, offset) : unsafe.getInt(o, offset) & 0xffffffffL;
    }

    static long addressOf(Object o) {
        return word(new Object[] {o}, Unsafe.ARRAY_OBJECT_BASE_OFFSET);
    }

    static String hex(long n) {
        return String.format("0x%0" + 2 * unsafe.addressSize() + "x", n);
    }

    static String self() throws Exception {
        return hex(unsafe.getLong(Thread.currentThread(), unsafe.objectFieldOffset(Thread.class.getDeclaredField("eetop"))));
    }

    static void print(long word, String facts) {
        System.out.println(hex(word) + "; " + facts);
    }

    /** Returns the address near a displaced word at which the old header is kept. */
    static String keeperOf(Object o, long header) {
        long address = word(o, 0) / 4 * 4;
        if (word(null, address) != header) throw new AssertionError("no displaced header at " + hex(address));
        return hex(address);
    }

    static void collectYoung() {
        java.lang.management.GarbageCollectorMXBean young = ManagementFactory.getGarbageCollectorMXBeans().get(0);
        for (long n = young.getCollectionCount(); young.getCollectionCount() == n; ) garbage = new byte[1 << 16];
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        System.out.println("# " + System.getProperty("java.vm.name") + " " + System.getProperty("java.runtime.version")
                + ", " + System.getProperty("os.arch"));
        collectYoung();

        Object biased = new Object(), hashed = new Object();
        print(word(biased, 0), "state=biasable; thread=none; epoch=0; age=0; bias bit=1; lock=01");
        synchronized (biased) {
            print(word(biased, 0), "state=biased; thread=" + self() + "; epoch=0; age=0; bias bit=1");
        }
        String hash = String.format("hash=0x%x (%<d)", System.identityHashCode(hashed));
        print(word(hashed, 0), "state=unlocked; " + hash + "; age=0; bias bit=0; lock=01");
        for (int age = 1; age <= 15; age++) {
            long before = addressOf(hashed);
            collectYoung();
            if (age == 1) {
                // The collector's mark is still in the space that the object left.
                long header = word(null, before);
                print(header, "state=marked; forwarded to=" + hex(addressOf(hashed)) + "; lock=11 (GC mark)");
            }
            if (age == 1 || age == 6 || age == 15) {
                print(word(hashed, 0), "state=unlocked; " + hash + "; age=" + age);
                print(word(biased, 0), "state=biased; thread=" + self() + "; epoch=0; age=" + age);
            }
        }

        long header = word(hashed, 0);
        synchronized (hashed) {
            print(word(hashed, 0), "state=thin; lock record=" + keeperOf(hashed, header) + "; lock=00");
            hashed.wait(1);
            print(word(hashed, 0), "state=inflated; monitor=" + keeperOf(hashed, header) + "; lock=10");
        }

        // The twentieth revocation in a class starts its next epoch.
        Rebiased[] many = new Rebiased[30];
        for (int i = 0; i < many.length; i++) synchronized (many[i] = new Rebiased()) {}
        String[] other = new String[1];
        Thread thread = new Thread(() -> {
            for (Rebiased o : many) synchronized (o) {}
            try {
                other[0] = self();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        });
        thread.start();
        thread.join();
        print(word(many[0], 0), "state=unlocked; hash=none yet; bias bit=0");
        print(word(many[29], 0), "state=biased; thread=" + other[0] + "; epoch=1");
        print(word(new Rebiased(), 0), "state=biasable; thread=none; epoch=1; age=0");
    }
}
