import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;

/** Prints the median nanoseconds for a lock and an unlock, with 1, 2 and 8 threads. */
public class Locks {
    private static final int OPERATIONS = 2_000_000;
    private static final int WARM_UPS = 3;

    private final ReentrantLock lock = new ReentrantLock();
    private long count;

    private void loop(boolean reentrant, int n) {
        for (int i = 0; i < n; i++) {
            if (reentrant) {
                lock.lock();
                try {
                    count++;
                } finally {
                    lock.unlock();
                }
            } else {
                synchronized (this) {
                    count++;
                }
            }
        }
    }

    private double trial(boolean reentrant, int threads) throws InterruptedException {
        // The calling thread is one of them, so that alone it keeps its bias.
        Thread[] others = new Thread[threads - 1];
        count = 0;
        long start = System.nanoTime();
        for (int i = 0; i < others.length; i++) {
            others[i] = new Thread(() -> loop(reentrant, OPERATIONS / threads));
            others[i].start();
        }
        loop(reentrant, OPERATIONS / threads);
        for (Thread t : others) {
            t.join();
        }
        return (double) (System.nanoTime() - start) / count;
    }

    public static void main(String[] args) throws InterruptedException {
        boolean reentrant = args[0].equals("reentrant");
        double[] times = new double[Integer.parseInt(args[1])];
        for (int threads : new int[] {1, 2, 8}) {
            Locks locks = new Locks();
            for (int i = -WARM_UPS; i < times.length; i++) {
                times[Math.max(i, 0)] = locks.trial(reentrant, threads);
            }
            Arrays.sort(times);
            System.out.println(times[times.length / 2]);
        }
    }
}
